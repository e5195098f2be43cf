/* Depthwise convolution, with the channels along the vectors. The sums of a few places stay in
 * registers through all the taps, and share each load of w. */
#pragma once

#include "kernels/simd/vector.h"

enum { DEPTHWISE_PLACES = 4, DEPTHWISE_VECTORS = 2 };

/* Places that are computed together. They may come from several rows, so that a border one pixel
 * wide fills the registers too. */
typedef struct DepthwiseTile {
    const float *x[DEPTHWISE_PLACES];
    float *y[DEPTHWISE_PLACES];
} DepthwiseTile;

/* So many vectors from channel `c` on, each of `lanes` floats. */
SPECIALIZED void depthwise_vectors(const Depthwise *p, const DepthwiseTile *tile, size_t places,
                                   size_t c, size_t vectors, size_t lanes)
{
    Vec sums[DEPTHWISE_PLACES][DEPTHWISE_VECTORS] = {0};
    for (ptrdiff_t i = 0; i < p->down.taps; i++) {
        ptrdiff_t x_at = (ptrdiff_t)c + i * p->down.x_tap, w_at = (ptrdiff_t)c + i * p->down.w_tap;
        for (ptrdiff_t j = 0; j < p->across.taps; j++) {
            FOR_UP_TO (v, vectors, DEPTHWISE_VECTORS) {
                Vec w = vec_get(p->w + w_at + v * LANES, lanes);
                FOR_UP_TO (k, places, DEPTHWISE_PLACES) {
                    Vec x = vec_get(tile->x[k] + x_at + v * LANES, lanes);
                    sums[k][v] = vec_fma(x, w, sums[k][v]);
                }
            }
            x_at += p->across.x_tap;
            w_at += p->across.w_tap;
        }
    }

    FOR_UP_TO (v, vectors, DEPTHWISE_VECTORS) {
        Vec bias = p->bias ? vec_get(p->bias + c + v * LANES, lanes) : vec_zero();
        FOR_UP_TO (k, places, DEPTHWISE_PLACES) {
            float *y = tile->y[k] + c + v * LANES;
            Vec sum = sums[k][v] + bias;
            if (p->accumulate)
                sum += vec_get(y, lanes);
            vec_put(y, vec_rectify(p->relu, sum), lanes);
        }
    }
}

/* The next place, row by row. */
typedef struct DepthwisePlace {
    ptrdiff_t row, column;
} DepthwisePlace;

/* All channels of the next `places` places. */
SPECIALIZED void depthwise_places(const Depthwise *p, DepthwisePlace *next, size_t places)
{
    DepthwiseTile tile = {0};
    FOR_UP_TO (k, places, DEPTHWISE_PLACES) {
        tile.x[k] = p->x + next->row * p->down.x_place + next->column * p->across.x_place;
        tile.y[k] = p->y + next->row * p->down.y_place + next->column * p->across.y_place;
        if (++next->column == p->across.places)
            *next = (DepthwisePlace){.row = next->row + 1};
    }

    const size_t width = (size_t)DEPTHWISE_VECTORS * LANES;
    size_t c = 0;
    for (; c + width <= p->channels; c += width)
        depthwise_vectors(p, &tile, places, c, DEPTHWISE_VECTORS, LANES);
    for (; c + LANES <= p->channels; c += LANES)
        depthwise_vectors(p, &tile, places, c, 1, LANES);
    if (c < p->channels)
        depthwise_vectors(p, &tile, places, c, 1, p->channels % LANES);
}

static void depthwise(const Depthwise *product)
{
    const Depthwise p = *product;
    DepthwisePlace next = {0};
    size_t left = (size_t)(p.down.places * p.across.places);
    /* One place alone would wait for each of its additions, so the last ones go in threes: the
     * nine of a 3x3 kernel's gradient, for one. */
    for (; left >= DEPTHWISE_PLACES && (left > 9 || left % 3); left -= DEPTHWISE_PLACES)
        depthwise_places(&p, &next, DEPTHWISE_PLACES);
    for (; left >= 3; left -= 3)
        depthwise_places(&p, &next, 3);
    for (; left; left--)
        depthwise_places(&p, &next, 1);
}
