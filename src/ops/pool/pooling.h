/* Max and average pooling of images and sequences. Padding counts for neither. */
#pragma once

#include "graph/graph.h"

static inline Shape pooled_shape(Pooling pooling, size_t rank)
{
    return shape_from_image(SHAPE(pooling.down.out, pooling.across.out, pooling.channels), rank);
}

Value *emit_max_pool(Graph *graph, Pooling pooling, Value *x);
Value *emit_average_pool(Graph *graph, Pooling pooling, Value *x);

/* Repeats each pixel, up to a `shape` whose sides are multiples of x's. */
Value *emit_upsample(Graph *graph, Value *x, Shape shape);

/* For fusions. The params of both ops are a Pooling. The winners, which exist only if x wants a
 * gradient, are DTYPE_U32 and shaped like y: the pixel that each maximum came from. */
enum { MAX_POOL_Y, MAX_POOL_WINNERS };
extern const Op op_max_pool;

enum { MAX_UNPOOL_DY, MAX_UNPOOL_WINNERS };
extern const Op op_max_unpool; /* the gradient */
