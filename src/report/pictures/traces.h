/* A picture of a sequence [steps, channels]: a curve for each of its first channels, one below the
 * other and each on a scale of its own, with time running to the right. */
#pragma once

#include "base/shape.h"
#include "report/pictures/picture.h"

/* It is `side` pixels wide, and at most as high. There must be two steps or more. */
Picture traces_draw(MemoryPool *pool, const float *values, Shape sequence, size_t side);
