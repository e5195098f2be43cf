/* A window that slides over each channel by itself. At each place (a, b), over the taps (i, j):
 *
 *   y(a, b) = relu(sum of x(a, b, i, j) * w(i, j) + bias + y(a, b))
 *
 * Each of these is a run of `channels` floats, and relu, bias and the old y are optional. All four
 * indices move by strides, so this is also each gradient of a depthwise convolution: the input's
 * with taps that run backwards, and the kernel's with places and taps exchanged. It knows no
 * padding, since the caller leaves out the taps that would fall there.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kernels/rectifier.h"

typedef struct DepthwiseAxis {
    ptrdiff_t places, taps;     /* either may be 0 */
    ptrdiff_t y_place, x_place; /* floats from one place to the next */
    ptrdiff_t x_tap, w_tap;     /* and from one tap to the next */
} DepthwiseAxis;

typedef struct Depthwise {
    DepthwiseAxis down, across;
    size_t channels;
    float *y;
    const float *x, *w, *bias;
    bool accumulate;
    Rectifier relu;
} Depthwise;
