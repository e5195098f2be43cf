/* Options that layers of several families take: rows for their tables of fields. */
#pragma once

#include "layers/layer.h"
#include "ops/image/warp.h"

/* By Activation and by Interpolation, up to a null. */
extern const char *const activation_names[], *const interpolation_names[];

#define ACTIVATION_FIELD(Struct)                                                            \
    {                                                                                       \
        FIELD(Struct, activation, CHOICE), .fallback = "null", .choices = activation_names, \
                                           .help = "the function applied to the result"     \
    }

#define SEED_FIELD(Struct)                                                                     \
    {                                                                                          \
        FIELD(Struct, seed, INT),                                                              \
            .fallback = "null", .range = AT_LEAST(0),                                          \
            .help = "replaces the spec's seed; layers with the same one draw the same numbers" \
    }

/* The random numbers of the call named `name`, given that option. */
LayerRng layer_rng(const char *name, long seed);
