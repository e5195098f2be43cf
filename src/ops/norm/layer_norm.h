/* Layer normalization: each row of the last axis by its own mean and variance. */
#pragma once

#include "graph/graph.h"

/* (x - mean) / sqrt(variance + epsilon) * gamma + beta. Each weight has an element for each column,
 * or is null. */
Value *emit_layer_norm(Graph *graph, Value *x, float epsilon, Value *gamma, Value *beta);
