/* Arithmetic on batches, element by element. Addition is in graph/autodiff.h. */
#pragma once

#include "graph/graph.h"

/* Of two batches of one shape. */
Value *emit_multiply(Graph *graph, Value *a, Value *b);

/* x * scale + offset */
Value *emit_rescale(Graph *graph, Value *x, float scale, float offset);

/* The same with a number for each place on the last axis. The arrays must outlive the graph, and
 * `offsets` may be null. */
Value *emit_rescale_channels(Graph *graph, Value *x, const float *scales, const float *offsets);

/* For fusions: emit_rescale's op, and its params. */
extern const Op op_rescale;

typedef struct Rescale {
    float scale, offset;
} Rescale;
