/* Activation functions, to within a few roundings of float32. */
#pragma once

#include <math.h>

#include "kernels/simd/elementwise.h"

/* Between these, e^x is a normal float. */
#define SMALLEST_EXPONENT (-87.F)
#define LARGEST_EXPONENT 88.F

/* With x = n ln 2 + r, returns e^r - 1 by its Taylor series and sets *power to 2^n. */
SPECIALIZED Vec exponential_parts(Vec x, Vec *power)
{
    const float rounder = 0x1.8p23F; /* adding it leaves a whole number in the low bits */
    const float ln2_high = 0x1.62e4p-1F, ln2_low = (float)(M_LN2 - 0x1.62e4p-1);
    enum { EXPONENT_BIAS = 127, EXPONENT_MASK = 0xFF, MANTISSA_BITS = 23 };
    x = vec_clamp(x, SMALLEST_EXPONENT, LARGEST_EXPONENT);
    Vec shifted = vec_fma(x, vec_splat((float)M_LOG2E), vec_splat(rounder)), n = shifted - rounder;
    Vec r = vec_fma(n, vec_splat(-ln2_low), vec_fma(n, vec_splat(-ln2_high), x));
    *power =
        (Vec)((((VecInt)shifted + (int)EXPONENT_BIAS) & (int)EXPONENT_MASK) << (int)MANTISSA_BITS);

    static const float terms[] = {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 1.F / 2};
    Vec series = vec_splat(1.F / 5040);
    UNROLL
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        series = vec_fma(series, r, vec_splat(terms[i]));
    return vec_fma(series, r * r, r);
}

SPECIALIZED Vec vec_exp(Vec x)
{
    Vec power, rest = exponential_parts(x, &power);
    return vec_fma(power, rest, power);
}

SPECIALIZED Vec vec_expm1(Vec x)
{
    Vec power, rest = exponential_parts(x, &power);
    return vec_fma(power, rest, power - 1);
}

/* For x from 0 to 1: log(1 + x) = 2 atanh(s), whose series is short since s is at most 1/3. */
SPECIALIZED Vec vec_log1p(Vec x)
{
    Vec s = x / (x + 2), series = vec_splat(1.F / 15);
    UNROLL
    for (int power = 13; power > 0; power -= 2)
        series = vec_fma(series, s * s, vec_splat(1.F / (float)power));
    return 2 * s * series;
}

SPECIALIZED Vec vec_sigmoid(Vec x)
{
    return 1 / (1 + vec_exp(-x));
}

/* The standard normal distribution function, given gaussian = exp(-x^2 / 2). Abramowitz and Stegun
 * 7.1.26: the error is below 1e-7. */
SPECIALIZED Vec normal_cdf(Vec x, Vec gaussian)
{
    static const float terms[] = {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F};
    Vec t = 1 / vec_fma(vec_abs(x), vec_splat((float)(0.3275911 / M_SQRT2)), vec_splat(1));
    Vec series = vec_splat(1.061405429F);
    UNROLL
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        series = vec_fma(series, t, vec_splat(terms[i]));
    Vec tail = series * t * gaussian * 0.5F;
    return vec_select(x < 0, tail, 1 - tail);
}

SPECIALIZED Vec activation_at(ActivationFn fn, Vec x)
{
    switch (fn) {
    case FN_LINEAR:
        return x;
    case FN_RELU:
        return vec_max(vec_zero(), x);
    case FN_SIGMOID:
        return vec_sigmoid(x);
    case FN_TANH: {
        Vec expm1_2x = vec_expm1(2 * vec_clamp(x, -20, 20));
        return expm1_2x / (expm1_2x + 2);
    }
    case FN_ELU:
        return vec_select(x < 0, vec_expm1(x), x);
    case FN_GELU:
        return x * normal_cdf(x, vec_exp(x * x * -0.5F));
    case FN_SELU:
        return vec_select(x < 0, vec_expm1(x) * -SELU_FLOOR, x * SELU_SCALE);
    case FN_SOFTPLUS:
        return vec_max(vec_zero(), x) + vec_log1p(vec_exp(-vec_abs(x)));
    case FN_RELU6:
        return vec_clamp(x, 0, 6);
    case FN_HARD_SIGMOID:
        return vec_clamp(x * 0.2F + 0.5F, 0, 1);
    case FN_HARD_SWISH:
        return x * vec_clamp(x + 3, 0, 6) * (1.F / 6);
    default: /* FN_SWISH */
        return x * vec_sigmoid(x);
    }
}

/* dy times the derivative. `at` is as in Kernels.activation_backward. */
SPECIALIZED Vec activation_backward_at(ActivationFn fn, Vec dy, Vec at)
{
    switch (fn) {
    case FN_LINEAR:
        return dy;
    case FN_RELU:
        return vec_select(at > 0, dy, vec_zero());
    case FN_SIGMOID:
        return dy * at * (1 - at);
    case FN_TANH:
        return dy * (1 - at * at);
    case FN_ELU:
        return vec_select(at < 0, dy * (at + 1), dy);
    case FN_GELU: {
        Vec gaussian = vec_exp(at * at * -0.5F);
        return dy * (normal_cdf(at, gaussian) + at * gaussian * (float)(M_2_SQRTPI / M_SQRT2 / 2));
    }
    case FN_SELU:
        return dy * vec_select(at < 0, at - SELU_FLOOR, vec_splat(SELU_SCALE));
    case FN_SOFTPLUS:
        return dy * vec_sigmoid(at);
    case FN_RELU6:
        return vec_select((at > 0) & (at < 6), dy, vec_zero());
    case FN_HARD_SIGMOID:
        return vec_select(vec_abs(at) <= 2.5F, dy * 0.2F, vec_zero());
    case FN_HARD_SWISH: {
        Vec outside = vec_select(at > 0, dy, vec_zero());
        return vec_select(vec_abs(at) < 3, dy * (at * (1.F / 3) + 0.5F), outside);
    }
    default: { /* FN_SWISH */
        Vec odds = vec_exp(-at), gate = 1 / (1 + odds);
        return dy * gate * (1 + at * (odds * gate)); /* 1 - gate would cancel */
    }
    }
}

typedef struct VecActivated {
    Vec value, slope;
} VecActivated;

SPECIALIZED VecActivated activate_inline(ActivationFn fn, Vec x)
{
    Vec y = activation_at(fn, x), at = activation_slope_from_output(fn) ? y : x;
    return (VecActivated){y, activation_backward_at(fn, vec_splat(1), at)};
}

static __attribute__((noinline)) VecActivated activate_unusual(ActivationFn fn, Vec x)
{
    return activate_inline(fn, x);
}

typedef enum ActivationPass { PASS_VALUE, PASS_BACKWARD, PASS_WITH_SLOPE } ActivationPass;

/* `other` is dy going back, and else the slope. */
SPECIALIZED void activate_lanes(ActivationPass pass, ActivationFn fn, float *out, float *other,
                                const float *at, size_t left)
{
    Vec x = vec_get(at, left);
    if (pass == PASS_VALUE) {
        vec_put(out, activation_at(fn, x), left);
    } else if (pass == PASS_BACKWARD) {
        vec_put(out, activation_backward_at(fn, vec_get(other, left), x), left);
    } else {
        VecActivated y = activate_inline(fn, x);
        vec_put(out, y.value, left);
        vec_put(other, y.slope, left);
    }
}

SPECIALIZED void activate_rows(ActivationPass pass, ActivationFn fn, Matrix out, Matrix other,
                               Matrix at)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j += LANES)
            activate_lanes(pass, fn, matrix_row(out, i) + j, matrix_row(other, i) + j,
                           matrix_row(at, i) + j, out.columns - j);
}

/* The usual functions get loops of their own, with their constants in registers. */
SPECIALIZED void dispatch_activation(ActivationPass pass, ActivationFn fn, Matrix out, Matrix other,
                                     Matrix at)
{
    if (fn == FN_GELU && pass != PASS_BACKWARD)
        activate_rows(pass, FN_GELU, out, other, at);
    else if (fn == FN_SWISH && pass != PASS_BACKWARD)
        activate_rows(pass, FN_SWISH, out, other, at);
    else if (fn == FN_RELU && pass != PASS_WITH_SLOPE)
        activate_rows(pass, FN_RELU, out, other, at);
    else
        activate_rows(pass, fn, out, other, at);
}

static void activation(ActivationFn fn, Matrix y, Matrix x)
{
    dispatch_activation(PASS_VALUE, fn, y, y, x);
}

static void activation_backward(ActivationFn fn, Matrix dx, Matrix dy, Matrix at)
{
    dispatch_activation(PASS_BACKWARD, fn, dx, dy, at);
}

static void activation_with_slope(ActivationFn fn, Matrix y, Matrix slope, Matrix x)
{
    dispatch_activation(PASS_WITH_SLOPE, fn, y, slope, x);
}
