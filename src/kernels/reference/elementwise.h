/* Kernels that move or combine elements one for one. */
#pragma once

#include "kernels/kernels.h"

static void transpose(Matrix out, Matrix x)
{
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < x.columns; j++)
            matrix_row(out, j)[i] = matrix_row(x, i)[j];
}

static void u8_to_f32(float *out, const uint8_t *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = x[i];
}

static void rescale(Matrix out, Matrix x, float scale, float offset)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            matrix_row(out, i)[j] = matrix_row(x, i)[j] * scale + offset;
}

static void add(Matrix out, Matrix a, Matrix b)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            matrix_row(out, i)[j] = matrix_row(a, i)[j] + matrix_row(b, i)[j];
}

static void multiply(Matrix out, Matrix a, Matrix b)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            matrix_row(out, i)[j] = matrix_row(a, i)[j] * matrix_row(b, i)[j];
}

static void dropout(float *y, const float *x, size_t count, DropoutMask mask)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = mask.first + (uint32_t)i;
        DROPOUT_HASH(bits, mask.key);
        float kept = (x ? x[i] : 1) * mask.scale;
        y[i] = bits >= mask.threshold ? kept : 0;
    }
}
