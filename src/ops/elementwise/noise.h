/* Adding normal noise. */
#pragma once

#include "ops/layer_rng.h"

typedef struct GaussianNoise {
    float stddev;
    LayerRng rng;
} GaussianNoise;

Value *emit_gaussian_noise(Graph *graph, GaussianNoise noise, Value *x);
