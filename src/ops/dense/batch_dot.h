/* Products of two batches, sample by sample, along one axis of each. Axes count from 0, without the
 * batch's. */
#pragma once

#include "graph/graph.h"

/* The result has a's other axes and then b's, in `shape`. */
Value *emit_batch_dot(Graph *graph, Value *a, size_t a_axis, Value *b, size_t b_axis, Shape shape);

/* Scales each vector along `axis` to a length of 1, as tf.linalg.l2_normalize does. */
Value *emit_l2_normalize(Graph *graph, Value *x, size_t axis);

/* The least squared length that it divides by. */
#define L2_NORMALIZE_EPSILON 1e-12F
