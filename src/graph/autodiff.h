/* Rewritings of a whole graph. None of them asks which op it is looking at. */
#pragma once

#include "graph/graph.h"

/* Carries the gradients that the losses have seeded back to every value that wants one. */
void graph_differentiate(Graph *graph);

/* Drops the nodes on which no kept value and no weight depends. */
void graph_prune(Graph *graph);

/* A rule that looks at each node of one op, and may rewrite it and the nodes around it. New nodes
 * go before that one, and nodes left without a reader are pruned afterwards. */
typedef struct Fusion {
    const Op *op;
    void (*apply)(Graph *graph, Node *node);
} Fusion;

/* Applies each rule in turn, up to a null. */
void graph_fuse(Graph *graph, const Fusion *const *rules);
