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
