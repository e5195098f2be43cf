/* Adds one random number to each whole image, and clips the result. */
#pragma once

#include "ops/layer_rng.h"

typedef struct RandomBrightness {
    double least_shift, greatest_shift;
    float black, white; /* the bounds of the result */
    LayerRng rng;
} RandomBrightness;

Value *emit_random_brightness(Graph *graph, RandomBrightness brightness, Value *x);
