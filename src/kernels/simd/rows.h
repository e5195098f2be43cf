/* Kernels in which each element depends on all of its row: softmax and layer normalization. */
#pragma once

#include "kernels/simd/activations.h"
#include "kernels/simd/weights.h"

/* As vec_get, but the lanes past the end of the array are `fill`. */
SPECIALIZED Vec vec_get_or(const float *at, size_t left, float fill)
{
    if (left >= LANES)
        return vec_load(at);
    static const float lanes[PANEL] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_select(vec_load(lanes) < (float)left, vec_load_part(at, left), vec_splat(fill));
}

SPECIALIZED float row_max(const float *x, size_t count)
{
    Vec max = vec_splat(-INFINITY);
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES)
        max = vec_max(max, vec_max(vec_load(x + i), vec_load(x + i + LANES)));
    for (; i < count; i += LANES)
        max = vec_max(max, vec_get_or(x + i, count - i, -INFINITY));
    UNROLL
    for (size_t width = LANES; width > 1; width /= 2)
        max = vec_max(vec_zip_low(max, max), vec_zip_high(max, max));
    return max[0];
}

/* e^x for x <= 0. vec_exp never reaches zero, but what is masked must have no weight at all. */
SPECIALIZED Vec softmax_term(Vec x)
{
    return vec_select(x < SMALLEST_EXPONENT, vec_zero(), vec_exp(x));
}

/* The largest term is 1, and in a float it would swallow the small ones, which are all that a
 * small cross-entropy is made of. So ones are counted apart, and chunks are added in double. */
static SoftmaxScale softmax(float *y, const float *x, size_t count)
{
    enum { CHUNK = 16 * LANES };
    SoftmaxScale scale = {.max = row_max(x, count)};
    for (size_t i = 0; i < count;) {
        Vec ones = vec_zero(), rest = vec_zero();
        for (size_t end = size_min(i + CHUNK, count); i < end; i += LANES) {
            Vec term = softmax_term(vec_get_or(x + i, count - i, -INFINITY) - scale.max);
            if (y)
                vec_put(y + i, term, count - i);
            ones += vec_select(term == 1, term, vec_zero());
            rest += vec_select(term == 1, vec_zero(), term);
        }
        scale.sum += (double)vec_sum(ones) + vec_sum(rest);
    }
    float share = 1 / (float)scale.sum;
    for (size_t i = 0; y && i < count; i += LANES)
        vec_put(y + i, vec_get(y + i, count - i) * share, count - i);
    return scale;
}

static void softmax_backward(float *dx, const float *dy, const float *y, size_t count)
{
    float mean = dot(dy, y, count);
    for (size_t i = 0; i < count; i += LANES) {
        size_t left = count - i;
        vec_put(dx + i, vec_get(y + i, left) * (vec_get(dy + i, left) - mean), left);
    }
}

/* A short row is mostly a wait for its sums. So each step is taken for a band of rows, whose waits
 * overlap, and which is small enough to stay in L1. */
enum { NORM_BAND = 8 };

SPECIALIZED float row_mean(ReduceKind of, const float *a, const float *b, size_t count)
{
    return reduce(of, a, b, count, 0, 0) / (float)count;
}

/* out = x * scale + offset */
SPECIALIZED void rescale_row(float *out, const float *x, size_t count, float scale, float offset)
{
    for (size_t j = 0; j < count; j += LANES)
        vec_put(out + j, vec_get(x + j, count - j) * scale + offset, count - j);
}

static void standardize(Matrix z, float *rstd, Matrix x, float epsilon)
{
    const size_t count = x.columns;
    for (size_t first = 0; first < x.rows; first += NORM_BAND) {
        size_t end = size_min(first + NORM_BAND, x.rows);
        float means[NORM_BAND];
        for (size_t i = first; i < end; i++)
            means[i - first] = row_mean(SUM_VALUES, matrix_row(x, i), matrix_row(x, i), count);
        for (size_t i = first; i < end; i++)
            rescale_row(matrix_row(z, i), matrix_row(x, i), count, 1, -means[i - first]);
        for (size_t i = first; i < end; i++) {
            /* What rounding left of the mean matters where that is large beside the deviation. */
            const float *row = matrix_row(z, i);
            float rest = means[i - first] = row_mean(SUM_VALUES, row, row, count);
            float variance = row_mean(SUM_PRODUCTS, row, row, count) - rest * rest;
            rstd[i] = 1 / sqrtf((variance < 0 ? 0 : variance) + epsilon);
        }
        for (size_t i = first; i < end; i++) {
            float *row = matrix_row(z, i);
            rescale_row(row, row, count, rstd[i], -means[i - first] * rstd[i]);
        }
    }
}

static void standardize_backward(Matrix dx, Matrix dz, Matrix z, const float *rstd)
{
    for (size_t first = 0; first < z.rows; first += NORM_BAND) {
        size_t end = size_min(first + NORM_BAND, z.rows);
        float mean_dz[NORM_BAND], mean_dz_z[NORM_BAND];
        for (size_t i = first; i < end; i++) {
            const float *row = matrix_row(dz, i);
            mean_dz[i - first] = row_mean(SUM_VALUES, row, row, z.columns);
            mean_dz_z[i - first] = row_mean(SUM_PRODUCTS, row, matrix_row(z, i), z.columns);
        }
        for (size_t i = first; i < end; i++) {
            const float offset = mean_dz[i - first], slope = mean_dz_z[i - first], scale = rstd[i];
            for (size_t j = 0; j < z.columns; j += LANES) {
                Vec explained = matrix_get(z, i, j) * slope + offset;
                matrix_put(dx, i, j, (matrix_get(dz, i, j) - explained) * scale);
            }
        }
    }
}
