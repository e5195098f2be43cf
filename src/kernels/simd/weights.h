/* Kernels over whole arrays of weights: reductions, bn_dense_gradient and the optimizers. */
#pragma once

#include "kernels/simd/vector.h"

/* g + l1 sign(w) + 2 l2 w */
SPECIALIZED Vec regularized_gradient(Vec g, Vec w, float l1, float l2)
{
    if (l1 != 0)
        g += vec_select(w > 0, vec_splat(l1), vec_select(w < 0, vec_splat(-l1), vec_zero()));
    return vec_fma(w, vec_splat(2 * l2), g);
}

typedef enum ReduceKind {
    SUM_VALUES,
    SUM_PRODUCTS,
    SUM_MAGNITUDES,
    SUM_GRADIENT_SQUARES
} ReduceKind;

SPECIALIZED Vec reduce_step(ReduceKind reduction, Vec sum, Vec a, Vec b, float l1, float l2)
{
    if (reduction == SUM_VALUES)
        return sum + a;
    if (reduction == SUM_GRADIENT_SQUARES) {
        Vec gradient = regularized_gradient(a, b, l1, l2);
        return vec_fma(gradient, gradient, sum);
    }
    return reduction == SUM_MAGNITUDES ? sum + vec_abs(a) : vec_fma(a, b, sum);
}

/* Several running sums hide the latency of addition, and adding up chunks in double keeps
 * the rounding error of millions of terms small. */
SPECIALIZED float reduce(ReduceKind reduction, const float *a, const float *b, size_t count,
                         float l1, float l2)
{
    enum { ACCUMULATORS = 4, CHUNK = 256 * ACCUMULATORS * LANES };
    double total = 0;
    for (size_t i = 0; i < count;) {
        size_t end = size_min(i + CHUNK, count);
        Vec sums[ACCUMULATORS] = {0};
        for (; i + ACCUMULATORS * LANES <= end; i += ACCUMULATORS * LANES) {
            UNROLL
            for (size_t k = 0; k < ACCUMULATORS; k++)
                sums[k] = reduce_step(reduction, sums[k], vec_load(a + i + k * LANES),
                                      vec_load(b + i + k * LANES), l1, l2);
        }
        for (; i < end; i += LANES)
            sums[0] = reduce_step(reduction, sums[0], vec_get(a + i, end - i),
                                  vec_get(b + i, end - i), l1, l2);
        total += vec_sum(sums[0] + sums[1] + sums[2] + sums[3]);
    }
    return (float)total;
}

static float dot(const float *a, const float *b, size_t count)
{
    return reduce(SUM_PRODUCTS, a, b, count, 0, 0);
}

static float sum_magnitudes(const float *x, size_t count)
{
    return reduce(SUM_MAGNITUDES, x, x, count, 0, 0);
}

static float gradient_squares(const float *g, const float *w, size_t count, float l1, float l2)
{
    return reduce(SUM_GRADIENT_SQUARES, g, w, count, l1, l2);
}

/* Lane i of the result is the sum of lines[i]. Overwrites the lines. */
SPECIALIZED Vec sum_each_vector(Vec lines[LANES])
{
    UNROLL
    for (size_t half = LANES / 2; half; half /= 2) {
        UNROLL
        for (size_t i = 0; i < half; i++)
            lines[i] =
                vec_zip_low(lines[i], lines[i + half]) + vec_zip_high(lines[i], lines[i + half]);
    }
    return lines[0];
}

SPECIALIZED void bn_dense_gradient_row(const BnDenseGradient *u, size_t k, Vec *moment, Vec *total)
{
    const Vec scale = vec_splat(u->scale[k]), shift = vec_splat(u->shift[k]);
    const float *w = u->w + k * PANEL, *sums = u->sums;
    for (size_t panel = 0, at = k * PANEL; panel < u->panels; panel++, at += u->h_panel) {
        /* Each panel has its own sums, so that it need not wait for the one before. */
        Vec moments = vec_zero(), totals = vec_zero();
        UNROLL
        for (size_t j = 0; j < PANEL; j += LANES) {
            Vec weight = vec_load(w + j), h = vec_load(u->h + at + j), sum = vec_load(sums + j);
            vec_store(u->g + at + j, vec_fma(h, scale, sum * shift));
            moments = vec_fma(weight, h, moments);
            totals = vec_fma(weight, sum, totals);
        }
        *moment += moments;
        *total += totals;
        w += u->w_panel;
        sums += PANEL;
    }
}

static void bn_dense_gradient(const BnDenseGradient *arguments)
{
    const BnDenseGradient u = *arguments;
    for (size_t top = 0; top < u.rows; top += LANES) {
        Vec moments[LANES], totals[LANES];
        size_t left = u.rows - top;
        for (size_t i = 0; i < LANES; i++) {
            Vec moment = vec_zero(), total = vec_zero();
            if (i < left)
                bn_dense_gradient_row(&u, top + i, &moment, &total);
            moments[i] = moment;
            totals[i] = total;
        }
        vec_put(u.moments + top, vec_get(u.moments + top, left) + sum_each_vector(moments), left);
        vec_put(u.totals + top, vec_get(u.totals + top, left) + sum_each_vector(totals), left);
    }
}

/* Moves the running mean at `slot` towards `sample`, and returns it. */
SPECIALIZED Vec update_mean(float *slot, Vec sample, float gain, size_t left)
{
    Vec mean = vec_get(slot, left);
    mean = vec_fma(sample - mean, vec_splat(gain), mean);
    vec_put(slot, mean, left);
    return mean;
}

/* velocity = momentum * velocity + step, at `slot`. Returns the new velocity. */
SPECIALIZED Vec update_velocity(float *slot, Vec step, float momentum, size_t left)
{
    Vec velocity = vec_fma(vec_get(slot, left), vec_splat(momentum), step);
    vec_put(slot, velocity, left);
    return velocity;
}

/* Each rule updates its slots from index `i`, and returns the new weights. */
SPECIALIZED Vec sgd_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w, Vec g)
{
    Vec step = g * -u->rate;
    if (!slots[0])
        return w + step;
    Vec velocity = update_velocity(slots[0] + i, step, u->momentum, left);
    return w + (u->nesterov ? vec_fma(velocity, vec_splat(u->momentum), step) : velocity);
}

SPECIALIZED Vec adam_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w, Vec g)
{
    Vec mean = update_mean(slots[0] + i, g, u->gain_1, left);
    Vec square = update_mean(slots[1] + i, g * g, u->gain_2, left);
    if (slots[2]) {
        square = vec_max(vec_get(slots[2] + i, left), square);
        vec_put(slots[2] + i, square, left);
    }
    return vec_fma(mean / (vec_sqrt(square) + u->epsilon), vec_splat(-u->rate), w);
}

SPECIALIZED Vec rmsprop_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w,
                             Vec g)
{
    Vec square = update_mean(slots[1] + i, g * g, u->gain_2, left);
    if (slots[2]) {
        Vec mean = update_mean(slots[2] + i, g, u->gain_2, left);
        square -= mean * mean;
    }
    Vec step = g * u->rate / vec_sqrt(square + u->epsilon);
    return w - (slots[0] ? update_velocity(slots[0] + i, step, u->momentum, left) : step);
}

SPECIALIZED Vec nadam_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w,
                           Vec g)
{
    Vec mean = update_mean(slots[0] + i, g, u->gain_1, left);
    Vec square = update_mean(slots[1] + i, g * g, u->gain_2, left);
    return w - (mean * u->rate + g * u->gradient_rate) / (vec_sqrt(square) + u->epsilon);
}

SPECIALIZED Vec adagrad_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w,
                             Vec g)
{
    Vec squares = vec_fma(g, g, vec_get(slots[1] + i, left));
    vec_put(slots[1] + i, squares, left);
    return w - g * u->rate / vec_sqrt(squares + u->epsilon);
}

SPECIALIZED Vec adadelta_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w,
                              Vec g)
{
    Vec square = update_mean(slots[1] + i, g * g, u->gain_2, left);
    Vec step =
        g * vec_sqrt(vec_get(slots[0] + i, left) + u->epsilon) / vec_sqrt(square + u->epsilon);
    update_mean(slots[0] + i, step * step, u->gain_2, left);
    return w - step * u->rate;
}

SPECIALIZED Vec lion_step(const Update *u, float *const *slots, size_t i, size_t left, Vec w, Vec g)
{
    Vec mean = vec_get(slots[0] + i, left);
    Vec direction = vec_fma(g - mean, vec_splat(u->gain_1), mean);
    update_mean(slots[0] + i, g, u->gain_2, left);
    Vec down = vec_select(direction < 0, vec_splat(-u->rate), direction); /* keeps 0 and NaN */
    return w - vec_select(direction > 0, vec_splat(u->rate), down);
}

SPECIALIZED Vec rule_step(UpdateRule rule, const Update *u, float *const *slots, size_t i,
                          size_t left, Vec w, Vec g)
{
    switch (rule) {
    case RULE_SGD:
        return sgd_step(u, slots, i, left, w, g);
    case RULE_ADAM:
        return adam_step(u, slots, i, left, w, g);
    case RULE_NADAM:
        return nadam_step(u, slots, i, left, w, g);
    case RULE_ADAGRAD:
        return adagrad_step(u, slots, i, left, w, g);
    case RULE_ADADELTA:
        return adadelta_step(u, slots, i, left, w, g);
    case RULE_LION:
        return lion_step(u, slots, i, left, w, g);
    default: /* RULE_RMSPROP */
        return rmsprop_step(u, slots, i, left, w, g);
    }
}

/* Updates one vector of weights, and marks in `clamped` the lanes that met the limit. */
SPECIALIZED void update_vector(UpdateRule rule, const Update *u, const UpdateSlice *slice, size_t i,
                               size_t left, VecInt *clamped)
{
    Vec w = vec_get(slice->weights + i, left);
    Vec g = regularized_gradient(vec_get(slice->gradient + i, left), w, u->l1, u->l2) * u->scale;
    if (u->limit > 0) {
        *clamped |= vec_abs(g) > u->limit;
        g = vec_clamp(g, -u->limit, u->limit);
    }
    if (u->shrink != 0)
        w = vec_fma(w, vec_splat(-u->shrink), w);
    vec_put(slice->weights + i, rule_step(rule, u, slice->slots, i, left, w, g), left);
}

/* `u` is a copy, so the compiler knows that storing a weight does not change it. */
SPECIALIZED bool update_with_rule(UpdateRule rule, Update u, UpdateSlice slice)
{
    VecInt clamped = {0};
    size_t i = 0;
    for (; i + LANES <= slice.count; i += LANES)
        update_vector(rule, &u, &slice, i, LANES, &clamped);
    if (i < slice.count)
        update_vector(rule, &u, &slice, i, slice.count - i, &clamped);
    return u.limit > 0 && vec_sum(vec_select(clamped, vec_splat(1), vec_zero())) > 0;
}

static bool update(const Update *u, const UpdateSlice *slice)
{
    if (u->rule == RULE_ADAM && u->l1 == 0 && u->limit == 0 && u->shrink == 0) {
        Update usual = *u; /* with these as constants, the loop has fewer branches */
        usual.l1 = usual.limit = usual.shrink = 0;
        return update_with_rule(RULE_ADAM, usual, *slice);
    }
    if (u->rule == RULE_SGD)
        return update_with_rule(RULE_SGD, *u, *slice);
    if (u->rule == RULE_ADAM)
        return update_with_rule(RULE_ADAM, *u, *slice);
    /* The rest wait for a root or for memory anyway. */
    return update_with_rule(u->rule, *u, *slice);
}
