/* An exponential moving average of a weight, in its AVERAGE_SLOT. That must start as the weight. */
#pragma once

#include "graph/graph.h"

/* Keras's options. */
typedef struct Averaging {
    bool use_ema;
    double ema_momentum;
    long ema_overwrite_frequency; /* negative for never */
} Averaging;

/* As in Keras, it goes after the weight's update and before its constraint. */
void emit_average(Graph *graph, const Averaging *averaging, Value *weight);
