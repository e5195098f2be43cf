/* Keeps the input of a Dense layer sparse behind a batch norm, so that its gemms can skip the
 * zeros. The norm would turn them into other numbers, so it is taken apart:
 *
 *   ((x - mean) scale + shift) W = ((x - center) scale) W + (shift - rest scale) W
 *
 * where mean = center + rest, and the last term is one row for the whole batch. The center is zero,
 * except for a feature so far from zero that subtracting its mean afterwards would lose precision.
 * Such a feature has few zeros to keep.
 *
 * bn_dense_gradient splits the mean, for the backward pass. This fusion then rewrites the forward
 * gemm wherever a mean has been split.
 */
#pragma once

#include "graph/graph.h"

typedef struct SplitMean {
    Value *center, *rest;
    Value *shift; /* less rest * scale */
} SplitMean;

/* For a node of op_batch_norm. It moves the graph's cursor. */
SplitMean emit_split_mean(Graph *graph, const Node *norm);
