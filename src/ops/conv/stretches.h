/* A depthwise convolution makes no padding. Each axis is cut into stretches, whose places all have
 * the same taps inside the image, and each pair of stretches is one call of the kernel. A 3x3
 * window thus makes nine kinds of call: for the interior, the edges and the corners. */
#pragma once

#include "ops/conv/patches.h"

/* One axis of a convolution, in the signed numbers that padding calls for. */
typedef struct SlidingAxis {
    ptrdiff_t in, out, taps;
    ptrdiff_t stride, dilation, before;
    ptrdiff_t image_step, grid_step, kernel_step; /* floats from one index to the next */
    ptrdiff_t longest;
} SlidingAxis;

/* Both take the image to have a channel for each filter. */
SlidingAxis sliding_down(const ConvShape *shape);
SlidingAxis sliding_across(const ConvShape *shape);

typedef struct Stretch {
    DepthwiseAxis axis;
    ptrdiff_t y, x, w; /* where its first place and tap lie, in floats */
} Stretch;

/* The stretch of the grid that begins at `place`, and stops before `end`. */
Stretch stretch_of_grid(const SlidingAxis *axis, ptrdiff_t place, ptrdiff_t end);

/* The stretch of the image that begins at `pixel`, for its gradient. Pixels that meet the same taps
 * are a stride apart, and so are those taps. Either the stride or the dilation is 1. */
Stretch stretch_of_image(const SlidingAxis *axis, ptrdiff_t pixel);

/* With places and taps exchanged, the kernel is the result and the grid holds the factors. */
Stretch stretch_exchanged(Stretch stretch);
