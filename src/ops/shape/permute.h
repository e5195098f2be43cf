/* A sample's axes in another order. */
#pragma once

#include "graph/graph.h"

/* Axis i of the result is axis sources[i] of the original. */
typedef struct Permutation {
    size_t sources[MAX_RANK];
} Permutation;

Shape shape_permuted(Shape shape, Permutation permutation);

Value *emit_permute(Graph *graph, Value *x, Permutation permutation);
