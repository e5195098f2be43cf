/* Penalties and the optimizers' rules. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

static float sum_magnitudes(const float *x, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabsf(x[i]);
    return (float)sum;
}

static float regularized_gradient(float g, float w, float l1, float l2)
{
    return g + l1 * (float)((w > 0) - (w < 0)) + 2 * l2 * w;
}

static float gradient_squares(const float *g, const float *w, size_t count, float l1, float l2)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double total = regularized_gradient(g[i], w[i], l1, l2);
        sum += total * total;
    }
    return (float)sum;
}

/* Each rule returns how far weight `i` moves. */
static float sgd_step(const Update *u, float *const *slots, size_t i, float g)
{
    if (!slots[0])
        return -u->rate * g;
    slots[0][i] = u->momentum * slots[0][i] - u->rate * g;
    return u->nesterov ? u->momentum * slots[0][i] - u->rate * g : slots[0][i];
}

static float adam_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[0][i] += (g - slots[0][i]) * u->gain_1;
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    float mean = slots[0][i], square = slots[1][i];
    if (slots[2]) {
        square = fmaxf(slots[2][i], square);
        slots[2][i] = square;
    }
    return -mean * u->rate / (sqrtf(square) + u->epsilon);
}

static float rmsprop_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    float square = slots[1][i];
    if (slots[2]) {
        slots[2][i] += (g - slots[2][i]) * u->gain_2;
        square -= slots[2][i] * slots[2][i];
    }
    float step = u->rate * g / sqrtf(square + u->epsilon);
    if (!slots[0])
        return -step;
    slots[0][i] = u->momentum * slots[0][i] + step;
    return -slots[0][i];
}

static float nadam_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[0][i] += (g - slots[0][i]) * u->gain_1;
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    return -(u->rate * slots[0][i] + u->gradient_rate * g) / (sqrtf(slots[1][i]) + u->epsilon);
}

static float adagrad_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[1][i] += g * g;
    return -u->rate * g / sqrtf(slots[1][i] + u->epsilon);
}

static float adadelta_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    float step = g * sqrtf(slots[0][i] + u->epsilon) / sqrtf(slots[1][i] + u->epsilon);
    slots[0][i] += (step * step - slots[0][i]) * u->gain_2;
    return -u->rate * step;
}

static float lion_step(const Update *u, float *const *slots, size_t i, float g)
{
    float direction = slots[0][i] + (g - slots[0][i]) * u->gain_1;
    slots[0][i] += (g - slots[0][i]) * u->gain_2;
    if (direction == 0 || isnan(direction))
        return direction;
    return direction > 0 ? -u->rate : u->rate;
}

static float (*const rule_steps[])(const Update *u, float *const *slots, size_t i, float g) = {
    [RULE_SGD] = sgd_step,         [RULE_ADAM] = adam_step,         [RULE_NADAM] = nadam_step,
    [RULE_ADAGRAD] = adagrad_step, [RULE_ADADELTA] = adadelta_step, [RULE_LION] = lion_step,
    [RULE_RMSPROP] = rmsprop_step,
};

static bool update(const Update *u, const UpdateSlice *slice)
{
    bool clamped = false;
    for (size_t i = 0; i < slice->count; i++) {
        float w = slice->weights[i];
        float g = regularized_gradient(slice->gradient[i], w, u->l1, u->l2) * u->scale;
        if (u->limit > 0 && fabsf(g) > u->limit) {
            g = copysignf(u->limit, g);
            clamped = true;
        }
        w -= w * u->shrink;
        slice->weights[i] = w + rule_steps[u->rule](u, slice->slots, i, g);
    }
    return clamped;
}
