/* Bringing samples into a graph. */
#pragma once

#include "ops/elementwise/arithmetic.h"

/* Column `column` of the step's batch, as floats. */
Value *emit_feed(Graph *graph, size_t column, Shape shape);

/* The same for a column that lists its Nonzeros, of which it has few. */
Value *emit_sparse_feed(Graph *graph, size_t column, Shape shape);

/* For fusions: the op, the same with a rescaling, and their params. */
extern const Op op_feed, op_feed_rescale;

typedef struct FeedParams {
    size_t column;
    const Rescale *rescale; /* null for op_feed */
    bool is_sparse;
} FeedParams;
