/* Max and average pooling. Padding counts for neither. */
#pragma once

#include "graph/autodiff.h"

Value *emit_max_pool(Graph *graph, Pooling pooling, Value *x);
Value *emit_average_pool(Graph *graph, Pooling pooling, Value *x);

/* For fusions. The params of both are a Pooling, and `winners` is as the kernels have it. */
extern const Op op_max_pool;   /* (x) -> (y, in training also winners) */
extern const Op op_max_unpool; /* (dy, winners) */

/* Applies the gradient of a ReLU, and sums that of a bias, before unpooling spreads it out. */
extern const Fusion fuse_before_unpool;

/* Lets a convolution skip the places that the max pooling after it never looks at. */
extern const Fusion fuse_pooled_convolution;

/* Takes that convolution's gradients straight from the winners, without the zeros between them. */
extern const Fusion fuse_sparse_gradients;
