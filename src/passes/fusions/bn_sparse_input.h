/* Products skip the zeros of their left side, but a batch norm turns an input's zeros into other
 * numbers. So for the Dense layer after it, the norm is taken apart:
 *
 *   ((x - mean) scale + shift) W = ((x - center) scale) W + (shift - rest scale) W
 *
 * where mean = center + rest, and the last term is one row for the whole batch. The center is zero,
 * except for a feature so far from zero that subtracting its mean afterwards would lose precision.
 * Such a feature has few zeros to keep.
 */
#pragma once

#include "graph/autodiff.h"

typedef struct SplitMean {
    Value *center, *rest;
    Value *shift; /* less rest * scale */
} SplitMean;

/* For a node of op_batch_norm. */
SplitMean emit_split_mean(Graph *graph, const Node *norm);

/* Rewrites the forward product wherever a mean has been split. */
extern const Fusion fuse_keep_zeros;
