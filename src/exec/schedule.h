/* Cutting a graph into stages, between which threads meet at a barrier. */
#pragma once

#include "graph/graph.h"

typedef struct Stage {
    Node **nodes; /* those split by features, then those split by samples */
    size_t count, by_features;
    size_t tile; /* the most samples that the second group takes at a time */
} Stage;

typedef struct Schedule {
    Stage *stages;
    size_t count;
} Schedule;

/* Sets each node's stage, and reorders the graph's nodes by it. The graph's pool owns the result.
 */
Schedule schedule_graph(Graph *graph);
