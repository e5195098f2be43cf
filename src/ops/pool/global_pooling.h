/* One value for each channel of a sample [places..., channels]. The result has `shape`. */
#pragma once

#include "graph/graph.h"

/* Places that tie for the maximum share its gradient equally, as in TensorFlow. */
Value *emit_global_max(Graph *graph, Value *x, Shape shape);

/* The mean over the steps that `mask` [steps] keeps; zeros if it keeps none. */
Value *emit_masked_mean(Graph *graph, Value *x, Value *mask, Shape shape);

/* For fusions. */
enum { GLOBAL_MAX_DY, GLOBAL_MAX_X, GLOBAL_MAX_Y };
extern const Op op_global_max_gradient;

enum { MEAN_SOURCE, MEAN_MASK }; /* the source is x going forward, and dy going back */
extern const Op op_masked_mean, op_masked_mean_gradient;

/* The weight of each kept step in such a mean. */
float masked_mean_share(const float *mask, size_t steps);
