/* Private to exec/: cutting a graph into stages, between which threads meet. */
#pragma once

#include "graph/graph.h"

typedef struct Stage {
    Node **nodes; /* those cut by features, then those cut by samples */
    size_t count, by_features;
    size_t tile; /* the most samples that the second group takes at a time */
} Stage;

/* Sets each node's stage, reorders the graph's nodes by it, and returns the stages. */
Stage *schedule(Graph *graph, size_t *count);
