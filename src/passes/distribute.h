/* Data parallelism: every rank runs the same graph on its own rows of each batch. */
#pragma once

#include "graph/graph.h"

/* A sum over all ranks of `count` floats, in place. The floats belong to it from the start to the
 * end of the wait. It can be used again and again. */
typedef struct AllReduce AllReduce;

/* How ranks reach each other. exec/cluster/ provides it. */
typedef struct Collectives {
    AllReduce *(*create)(MemoryPool *pool, size_t count);
    void (*start)(AllReduce *all_reduce, float *values);
    void (*wait)(AllReduce *all_reduce);
} Collectives;

/* Has each sum over the batch added up across the ranks before anything reads it. The plan is then
 * collective.
 *
 * It goes before fusion. A fusion may still change how a rank comes by its own term of a sum; but
 * the sum has further readers by then, so none can do away with it. */
void graph_distribute(Graph *graph, Collectives collectives);

/* What one run of a graph adds up across the ranks. */
typedef struct Traffic {
    size_t sums, bytes;
} Traffic;

Traffic graph_traffic(const Graph *graph);
