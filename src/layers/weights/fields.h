/* Rows for a layer's table of options, for a WeightOptions member named as the weight is. */
#pragma once

#include "layers/weights/constraints.h"
#include "layers/weights/initializers.h"
#include "layers/weights/regularizers.h"

#define WEIGHT_FIELD(Struct, weight, part, value, text)                                        \
    {                                                                                          \
        .name = #weight "_" #part,                                                             \
        .offset = offsetof(Struct, weight) + offsetof(WeightOptions, part),                    \
        .kind = FIELD_COMPONENT, .fallback = (value), .family = &part##_family, .help = (text) \
    }

#define INITIALIZER_FIELD(Struct, weight, value) \
    WEIGHT_FIELD(Struct, weight, initializer, value, "what " #weight " starts as")

/* kernel_initializer, kernel_regularizer and kernel_constraint. */
#define WEIGHT_FIELDS(Struct, weight, initializer)                                  \
    INITIALIZER_FIELD(Struct, weight, initializer),                                 \
        WEIGHT_FIELD(Struct, weight, regularizer, "null", "a penalty on " #weight), \
        WEIGHT_FIELD(Struct, weight, constraint, "null",                            \
                     "applied to " #weight " after each update")
