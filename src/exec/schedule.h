/* Cutting a graph into stages, between which threads meet at a barrier. */
#pragma once

#include "graph/graph.h"

typedef struct Stage {
    Node **nodes; /* those that are not split, then those split by features, then by samples */
    size_t count, untiled;
    size_t tile; /* the most samples that the last group takes at a time */
} Stage;

typedef struct Schedule {
    Stage *stages;
    size_t count;
    size_t prologue; /* the first stages, which only prepare weights, and keep what they make */
} Schedule;

/* Sets each node's stage, and reorders the graph's nodes by it. The graph's pool owns the result.
 */
Schedule schedule_graph(Graph *graph);
