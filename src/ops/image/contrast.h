/* Scaling each channel of an image about its mean by a random gain, and clipping to [0, 255]. */
#pragma once

#include "ops/layer_rng.h"

typedef struct RandomContrast {
    double least_gain, greatest_gain;
    LayerRng rng;
} RandomContrast;

Value *emit_random_contrast(Graph *graph, RandomContrast contrast, Value *x);
