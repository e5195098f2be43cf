/* Activation functions and their derivatives. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double normal_cdf(double x)
{
    return erfc(-x / M_SQRT2) / 2;
}

/* Keeps a NaN. */
static double clamp(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

static double activation_at(ActivationFn fn, double x)
{
    switch (fn) {
    case FN_LINEAR:
        return x;
    case FN_RELU:
        return x < 0 ? 0 : x;
    case FN_SIGMOID:
        return sigmoid(x);
    case FN_TANH:
        return tanh(x);
    case FN_ELU:
        return x < 0 ? expm1(x) : x;
    case FN_GELU:
        return x * normal_cdf(x);
    case FN_SELU:
        return x < 0 ? -SELU_FLOOR * expm1(x) : SELU_SCALE * x;
    case FN_SOFTPLUS:
        return (x < 0 ? 0 : x) + log1p(exp(-fabs(x)));
    case FN_RELU6:
        return clamp(x, 0, 6);
    case FN_HARD_SIGMOID:
        return clamp(0.2 * x + 0.5, 0, 1);
    case FN_HARD_SWISH:
        return x * clamp(x + 3, 0, 6) / 6;
    default: /* FN_SWISH */
        return x * sigmoid(x);
    }
}

/* `at` is as in Kernels.activation_backward. */
static double derivative_at(ActivationFn fn, double at)
{
    switch (fn) {
    case FN_LINEAR:
        return 1;
    case FN_RELU:
        return at > 0;
    case FN_SIGMOID:
        return at * (1 - at);
    case FN_TANH:
        return 1 - at * at;
    case FN_ELU:
        return at < 0 ? at + 1 : 1;
    case FN_GELU:
        return normal_cdf(at) + at * exp(-at * at / 2) / sqrt(2 * M_PI);
    case FN_SELU:
        return at < 0 ? at - SELU_FLOOR : SELU_SCALE;
    case FN_SOFTPLUS:
        return sigmoid(at);
    case FN_RELU6:
        return at > 0 && at < 6;
    case FN_HARD_SIGMOID:
        return fabs(at) <= 2.5 ? 0.2 : 0;
    case FN_HARD_SWISH:
        return fabs(at) < 3 ? at / 3 + 0.5 : at > 0;
    default: /* FN_SWISH */
        return sigmoid(at) * (1 + at * (1 - sigmoid(at)));
    }
}

static void activation(ActivationFn fn, Matrix y, Matrix x)
{
    for (size_t i = 0; i < y.rows; i++)
        for (size_t j = 0; j < y.columns; j++)
            matrix_row(y, i)[j] = (float)activation_at(fn, matrix_row(x, i)[j]);
}

static void activation_backward(ActivationFn fn, Matrix dx, Matrix dy, Matrix at)
{
    for (size_t i = 0; i < dx.rows; i++)
        for (size_t j = 0; j < dx.columns; j++)
            matrix_row(dx, i)[j] =
                (float)(matrix_row(dy, i)[j] * derivative_at(fn, matrix_row(at, i)[j]));
}

static void activation_with_slope(ActivationFn fn, Matrix y, Matrix slope, Matrix x)
{
    for (size_t i = 0; i < y.rows; i++) {
        for (size_t j = 0; j < y.columns; j++) {
            double in = matrix_row(x, i)[j], out = activation_at(fn, in);
            matrix_row(y, i)[j] = (float)out;
            matrix_row(slope, i)[j] =
                (float)derivative_at(fn, activation_slope_from_output(fn) ? out : in);
        }
    }
}
