/* Data parallelism: every rank runs the same graph on its own rows of each batch. */
#pragma once

#include "graph/graph.h"

/* Has each sum over the batch added up across the ranks before anything reads it. The plan is then
 * collective.
 *
 * It goes before fusion. A rule may still change how a rank comes by its own term of a sum; but the
 * sum now has further readers, so no rule can do away with it. */
void graph_distribute(Graph *graph);

/* What one run of a graph adds up across the ranks. */
typedef struct Traffic {
    size_t sums, bytes;
} Traffic;

Traffic graph_traffic(const Graph *graph);
