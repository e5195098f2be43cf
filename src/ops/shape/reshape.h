/* Ops that bring samples into a graph or pass them on with little change. */
#pragma once

#include "graph/autodiff.h"

/* Column `column` of the batch, as floats. */
Value *emit_feed(Graph *graph, size_t column, Shape shape);

/* The same elements in another shape. */
Value *emit_reshape(Graph *graph, Value *x, Shape shape);

/* x * scale + offset */
Value *emit_rescale(Graph *graph, Value *x, float scale, float offset);

extern const Fusion fuse_feed;
