/* The transforms of Winograd's minimal filtering (Lavin and Gray 2016), at the six points 0, 1, -1,
 * 2, -2 and infinity. Along one axis, 7 - r outputs y of a filter g with r taps follow from a
 * window d of six inputs with only six multiplications:
 *
 *   y = combine(s * evaluate(g) * window(d))
 *
 * `evaluate` takes numbers as a polynomial's coefficients and gives its value at each point;
 * `combine` is its transpose; s is a factor for each point. The same three give the gradient,
 *
 *   dg = combine(s * evaluate(dy) * window(d)).
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kernels/rectifier.h"

enum { WINOGRAD_POINTS = 6 };

/* Pixels [height, width] and their points [6, 6], each a run of `channels` floats. A tile of height
 * 1 is transformed along its width alone, and has six points. */
typedef struct WinogradTile {
    size_t height, width; /* 6 for a window, and else 2 to 5 */
    size_t channels;
    float *pixels[WINOGRAD_POINTS][WINOGRAD_POINTS]; /* `combine` skips those that are null */
    size_t shift; /* floats to add to each of those, so that one table can serve many tiles */
    float *points;
    size_t point_stride;
    bool scaled; /* `evaluate` and `combine` multiply the points by s */

    /* For `combine`: pixel = relu(result + bias + addend), and gated, as in a Gemm. */
    const float *bias;
    bool accumulate;
    Rectifier relu;
    ptrdiff_t addend_offset; /* floats from a pixel to its addend, if it accumulates */
    ptrdiff_t gate_offset;   /* and to its gate; 0 for none */
} WinogradTile;

/* The rows of points that a tile of this height has. */
static inline size_t winograd_rows(size_t height)
{
    return height == 1 ? 1 : WINOGRAD_POINTS;
}

/* s, at one point along one axis. */
static inline float winograd_scale(size_t point)
{
    static const float scales[] = {1.0F / 4, -1.0F / 6, -1.0F / 6, 1.0F / 24, 1.0F / 24, 1};
    return scales[point];
}
