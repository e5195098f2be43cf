/* A fusion rewrites a pattern of nodes into fewer or cheaper ones that compute the same. Each has a
 * file in fusions/, with the ops that only it brings in, and a line in fuse.c. */
#pragma once

#include "graph/edit.h"

typedef struct Fusion {
    const char *name;
    const Op *op; /* `apply` sees each node of this op */
    /* May rewrite the node and those around it. New nodes go before it unless `apply` moves the
     * cursor, and nodes that are left without a reader are pruned afterwards. */
    void (*apply)(Graph *graph, Node *node);
} Fusion;
