/* Kernels that work along a row: softmax, and layer normalization. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

static SoftmaxScale softmax(float *y, const float *x, size_t count)
{
    SoftmaxScale scale = {.max = -INFINITY};
    for (size_t i = 0; i < count; i++)
        scale.max = fmaxf(scale.max, x[i]);
    for (size_t i = 0; i < count; i++)
        scale.sum += exp((double)x[i] - scale.max);
    for (size_t i = 0; y && i < count; i++)
        y[i] = (float)(exp((double)x[i] - scale.max) / scale.sum);
    return scale;
}

static void softmax_backward(float *dx, const float *dy, const float *y, size_t count)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += (double)dy[i] * y[i];
    for (size_t i = 0; i < count; i++)
        dx[i] = (float)(y[i] * (dy[i] - mean));
}

static float dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return (float)sum;
}

static void standardize(Matrix z, float *rstd, Matrix x, float epsilon)
{
    for (size_t i = 0; i < x.rows; i++) {
        const float *row = matrix_row(x, i);
        double sum = 0, squares = 0, count = (double)x.columns;
        for (size_t j = 0; j < x.columns; j++)
            sum += row[j];
        double mean = sum / count;
        for (size_t j = 0; j < x.columns; j++)
            squares += (row[j] - mean) * (row[j] - mean);
        rstd[i] = (float)(1 / sqrt(squares / count + epsilon));
        for (size_t j = 0; j < x.columns; j++)
            matrix_row(z, i)[j] = (float)((row[j] - mean) * rstd[i]);
    }
}

static void standardize_backward(Matrix dx, Matrix dz, Matrix z, const float *rstd)
{
    for (size_t i = 0; i < z.rows; i++) {
        const float *dz_row = matrix_row(dz, i), *z_row = matrix_row(z, i);
        double mean_dz = 0, mean_dz_z = 0;
        for (size_t j = 0; j < z.columns; j++) {
            mean_dz += dz_row[j] / (double)z.columns;
            mean_dz_z += (double)dz_row[j] * z_row[j] / (double)z.columns;
        }
        for (size_t j = 0; j < z.columns; j++)
            matrix_row(dx, i)[j] = (float)((dz_row[j] - mean_dz - z_row[j] * mean_dz_z) * rstd[i]);
    }
}
