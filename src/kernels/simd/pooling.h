/* Max pooling with the channels along the vectors, and the sparse sums that its gradient allows.
 * Pixel numbers travel in float lanes, which nothing but moves ever touches. */
#pragma once

#include "kernels/simd/vector.h"

SPECIALIZED VecInt vec_pixel(size_t pixel)
{
    return (VecInt){0} + (int32_t)pixel;
}

/* The pixels of one window. */
typedef struct Cells {
    size_t first, rows, columns, width;
} Cells;

SPECIALIZED Cells cells_at(Pooling p, size_t row, size_t column)
{
    size_t top = window_first(p.down, row), left = window_first(p.across, column);
    return (Cells){top * p.across.in + left, window_end(p.down, row) - top,
                   window_end(p.across, column) - left, p.across.in};
}

SPECIALIZED void pool_window(Cells cells, size_t channels, float *y, uint32_t *winners,
                             const float *x)
{
    for (size_t c = 0; c < channels; c += LANES) {
        Vec best = vec_get(x + cells.first * channels + c, channels - c);
        Vec winner = (Vec)vec_pixel(cells.first);
        for (size_t i = 0; i < cells.rows; i++) {
            for (size_t j = i == 0; j < cells.columns; j++) {
                size_t pixel = cells.first + i * cells.width + j;
                Vec value = vec_get(x + pixel * channels + c, channels - c);
                winner = vec_select(value > best, (Vec)vec_pixel(pixel), winner);
                /* NOLINTNEXTLINE(misc-redundant-expression): false for NaN, which stays */
                best = vec_select(best == best, vec_max(best, value), best);
            }
        }
        vec_put(y + c, best, channels - c);
        if (winners)
            vec_put((float *)winners + c, winner, channels - c);
    }
}

static void max_pool(const Pooling *pooling, float *y, uint32_t *winners, const float *x)
{
    const Pooling p = *pooling;
    for (size_t row = 0, out = 0; row < p.down.out; row++) {
        for (size_t column = 0; column < p.across.out; column++, out += p.channels) {
            Cells cells = cells_at(p, row, column);
            uint32_t *won = winners ? winners + out : NULL;
            if (cells.rows == 2 && cells.columns == 2) /* the usual window, unrolled */
                pool_window((Cells){cells.first, 2, 2, cells.width}, p.channels, y + out, won, x);
            else
                pool_window(cells, p.channels, y + out, won, x);
        }
    }
}

static void max_unpool(const Pooling *pooling, float *dx, const uint32_t *winners, const float *dy)
{
    const Pooling p = *pooling;
    bool tiles = true; /* whether every pixel is in exactly one window */
    for (const WindowAxis *slide = &p.down; slide; slide = slide == &p.down ? &p.across : NULL)
        tiles &= slide->size == slide->stride && window_end(*slide, slide->out - 1) == slide->in;
    if (!tiles)
        memset(dx, 0, p.down.in * p.across.in * p.channels * sizeof *dx);
    for (size_t row = 0, out = 0; row < p.down.out; row++) {
        for (size_t column = 0; column < p.across.out; column++, out += p.channels) {
            Cells cells = cells_at(p, row, column);
            for (size_t c = 0, left = p.channels; c < p.channels; c += LANES, left -= LANES) {
                VecInt winner = (VecInt)vec_get((const float *)winners + out + c, left);
                Vec gradient = vec_get(dy + out + c, left);
                for (size_t i = 0; i < cells.rows; i++) {
                    for (size_t j = 0; j < cells.columns; j++) {
                        size_t pixel = cells.first + i * cells.width + j;
                        float *at = dx + pixel * p.channels + c;
                        Vec won = vec_select(winner == vec_pixel(pixel), gradient, vec_zero());
                        vec_put(at, tiles ? won : won + vec_get(at, left), left);
                    }
                }
            }
        }
    }
}

enum { WIDEST_RUN = 12 };

/* Adds to `vectors` vectors at `out`, of the last of which `left` lanes exist. */
SPECIALIZED void add_run(float *out, const float *base, const ScaledRow *multiples, size_t count,
                         size_t vectors, size_t left)
{
    Vec sums[WIDEST_RUN] = {0};
    FOR_UP_TO (v, vectors, WIDEST_RUN)
        sums[v] = vec_get(out + v * LANES, left);
    for (const ScaledRow *m = multiples; m < multiples + count; m++) {
        FOR_UP_TO (v, vectors, WIDEST_RUN)
            sums[v] =
                vec_fma(vec_splat(m->factor), vec_get(base + m->offset + v * LANES, left), sums[v]);
    }
    FOR_UP_TO (v, vectors, WIDEST_RUN)
        vec_put(out + v * LANES, sums[v], left);
}

static void add_scaled_rows(Matrix out, const float *base, size_t stride,
                            const ScaledRow *multiples, size_t count)
{
    static const size_t widths[] = {WIDEST_RUN, 6, 4, 3, 2, 1};
    for (size_t i = 0; i < out.rows; i++, base += stride) {
        float *row = matrix_row(out, i);
        size_t j = 0;
        UNROLL
        for (size_t w = 0; w < COUNT_OF(widths); w++)
            for (; out.columns - j >= widths[w] * LANES; j += widths[w] * LANES)
                add_run(row + j, base + j, multiples, count, widths[w], LANES);
        if (j < out.columns)
            add_run(row + j, base + j, multiples, count, 1, out.columns - j);
    }
}
