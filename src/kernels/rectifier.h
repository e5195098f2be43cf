/* The activations that are cheap enough for a kernel to apply to its result as it stores it. */
#pragma once

#include <math.h>

typedef enum Rectifier { NO_RELU, RELU, RELU6 } Rectifier;

/* The result is clamped to [floor, ceiling]. NaN stays NaN. */
static inline float rectifier_floor(Rectifier relu)
{
    return relu == NO_RELU ? -INFINITY : 0;
}

static inline float rectifier_ceiling(Rectifier relu)
{
    return relu == RELU6 ? 6 : INFINITY;
}

static inline float rectify(Rectifier relu, float x)
{
    x = x < rectifier_floor(relu) ? rectifier_floor(relu) : x;
    return x > rectifier_ceiling(relu) ? rectifier_ceiling(relu) : x;
}
