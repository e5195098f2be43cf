/* The general ReLU: min(x, ceiling) above a threshold, and (x - threshold) slope below it. */
#pragma once

#include "graph/graph.h"

typedef struct LeakyRelu {
    float ceiling, slope, threshold;
    float slope_at_threshold, slope_at_ceiling; /* for the gradient */
} LeakyRelu;

Value *emit_leaky_relu(Graph *graph, LeakyRelu relu, Value *x);
