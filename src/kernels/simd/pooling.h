/* Pooling, with the channels along the vectors, and add_scaled_rows, which uses the sparsity of max
 * pooling's gradient. Pixel indices are kept in float lanes, which only ever copy them. */
#pragma once

#include "kernels/simd/columns.h"

SPECIALIZED VecInt vec_pixel(size_t pixel)
{
    return (VecInt){0} + (int32_t)pixel;
}

/* The pixels that one window covers, clipped to the image. */
typedef struct PoolWindow {
    size_t first; /* the index of its top left pixel */
    size_t rows, columns;
    size_t width; /* of the image */
} PoolWindow;

SPECIALIZED PoolWindow window_at(Pooling p, size_t row, size_t column)
{
    size_t top = window_first(p.down, row), left = window_first(p.across, column);
    return (PoolWindow){.first = top * p.across.in + left,
                        .rows = window_end(p.down, row) - top,
                        .columns = window_end(p.across, column) - left,
                        .width = p.across.in};
}

SPECIALIZED void max_pool_window(PoolWindow window, size_t channels, float *y, uint32_t *winners,
                                 const float *x)
{
    for (size_t c = 0; c < channels; c += LANES) {
        Vec best = vec_get(x + window.first * channels + c, channels - c);
        Vec winner = (Vec)vec_pixel(window.first);
        for (size_t i = 0; i < window.rows; i++) {
            for (size_t j = i == 0; j < window.columns; j++) {
                size_t pixel = window.first + i * window.width + j;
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
            PoolWindow window = window_at(p, row, column);
            uint32_t *won = winners ? winners + out : NULL;
            if (window.rows == 2 && window.columns == 2) {
                /* As constants, the usual size lets the compiler unroll the loops. */
                PoolWindow usual = {
                    .first = window.first, .rows = 2, .columns = 2, .width = window.width};
                max_pool_window(usual, p.channels, y + out, won, x);
            } else {
                max_pool_window(window, p.channels, y + out, won, x);
            }
        }
    }
}

/* Whether every index along the axis is in exactly one window. */
SPECIALIZED bool windows_partition(WindowAxis axis)
{
    return axis.size == axis.stride && window_end(axis, axis.out - 1) == axis.in;
}

static void max_unpool(const Pooling *pooling, float *dx, const uint32_t *winners, const float *dy)
{
    const Pooling p = *pooling;
    bool overlap = windows_overlap(p);
    if (!windows_partition(p.down) || !windows_partition(p.across))
        memset(dx, 0, p.down.in * p.across.in * p.channels * sizeof *dx);
    for (size_t row = 0, out = 0; row < p.down.out; row++) {
        for (size_t column = 0; column < p.across.out; column++, out += p.channels) {
            PoolWindow window = window_at(p, row, column);
            for (size_t c = 0, left = p.channels; c < p.channels; c += LANES, left -= LANES) {
                VecInt winner = (VecInt)vec_get((const float *)winners + out + c, left);
                Vec gradient = vec_get(dy + out + c, left);
                for (size_t i = 0; i < window.rows; i++) {
                    for (size_t j = 0; j < window.columns; j++) {
                        size_t pixel = window.first + i * window.width + j;
                        float *at = dx + pixel * p.channels + c;
                        Vec won = vec_select(winner == vec_pixel(pixel), gradient, vec_zero());
                        vec_put(at, overlap ? won + vec_get(at, left) : won, left);
                    }
                }
            }
        }
    }
}

SPECIALIZED float pixel_weight(PoolWindow window, bool mean)
{
    return mean ? 1 / (float)(window.rows * window.columns) : 1;
}

/* The sum over a window of one vector of channels, which begins at `x` in the first pixel. Like
 * column_sums, it adds up bands in float and their sums in double. */
SPECIALIZED Vec sum_window(PoolWindow window, size_t channels, const float *x, size_t lanes)
{
    VecDouble total = {0};
    Vec band = vec_zero();
    for (size_t i = 0, count = 0; i < window.rows; i++) {
        for (size_t j = 0; j < window.columns; j++) {
            band += vec_get(x + (window.first + i * window.width + j) * channels, lanes);
            if (++count % BAND_ROWS == 0) {
                total += __builtin_convertvector(band, VecDouble);
                band = vec_zero();
            }
        }
    }
    return window.rows * window.columns < BAND_ROWS ? band
                                                    : band + __builtin_convertvector(total, Vec);
}

static void sum_pool(const Pooling *pooling, float *y, const float *x, bool mean)
{
    const Pooling p = *pooling;
    for (size_t row = 0; row < p.down.out; row++) {
        for (size_t column = 0; column < p.across.out; column++, y += p.channels) {
            PoolWindow window = window_at(p, row, column);
            float weight = pixel_weight(window, mean);
            for (size_t c = 0, left = p.channels; c < p.channels; c += LANES, left -= LANES)
                vec_put(y + c, sum_window(window, p.channels, x + c, left) * weight, left);
        }
    }
}

static void sum_unpool(const Pooling *pooling, float *x, const float *y, bool mean)
{
    const Pooling p = *pooling;
    bool overlap = windows_overlap(p);
    if (!windows_partition(p.down) || !windows_partition(p.across))
        memset(x, 0, p.down.in * p.across.in * p.channels * sizeof *x);
    for (size_t row = 0; row < p.down.out; row++) {
        for (size_t column = 0; column < p.across.out; column++, y += p.channels) {
            PoolWindow window = window_at(p, row, column);
            float weight = pixel_weight(window, mean);
            for (size_t c = 0, left = p.channels; c < p.channels; c += LANES, left -= LANES) {
                Vec part = vec_get(y + c, left) * weight;
                for (size_t i = 0; i < window.rows; i++) {
                    float *at = x + (window.first + i * window.width) * p.channels + c;
                    for (size_t j = 0; j < window.columns; j++, at += p.channels)
                        vec_put(at, overlap ? part + vec_get(at, left) : part, left);
                }
            }
        }
    }
}

enum { MAX_RUN_VECTORS = 12 };

/* Adds the terms to a run of `vectors` vectors at `out`, by way of a sum in registers. Each vector
 * has `left` lanes. */
SPECIALIZED void add_scaled_run(float *out, const float *base, const ScaledRow *terms, size_t count,
                                size_t vectors, size_t left)
{
    Vec sums[MAX_RUN_VECTORS] = {0};
    for (const ScaledRow *term = terms; term < terms + count; term++) {
        FOR_UP_TO (v, vectors, MAX_RUN_VECTORS)
            sums[v] = vec_fma(vec_splat(term->factor),
                              vec_get(base + term->offset + v * LANES, left), sums[v]);
    }
    FOR_UP_TO (v, vectors, MAX_RUN_VECTORS)
        vec_put(out + v * LANES, vec_get(out + v * LANES, left) + sums[v], left);
}

SPECIALIZED void add_scaled_chain(Matrix out, const float *base, size_t stride,
                                  const ScaledRow *terms, size_t count)
{
    static const size_t widths[] = {MAX_RUN_VECTORS, 6, 4, 3, 2, 1};
    for (size_t i = 0; i < out.rows; i++, base += stride) {
        float *row = matrix_row(out, i);
        size_t j = 0;
        UNROLL
        for (size_t w = 0; w < COUNT_OF(widths); w++)
            for (; out.columns - j >= widths[w] * LANES; j += widths[w] * LANES)
                add_scaled_run(row + j, base + j, terms, count, widths[w], LANES);
        if (j < out.columns)
            add_scaled_run(row + j, base + j, terms, count, 1, out.columns - j);
    }
}

static void add_scaled_rows(Matrix out, const float *base, size_t stride, const ScaledRow *terms,
                            size_t count)
{
    for (size_t done = 0; done < count; done += LONGEST_CHAIN)
        add_scaled_chain(out, base, stride, terms + done, size_min(LONGEST_CHAIN, count - done));
}
