/* Kernels that move or combine elements one for one. */
#pragma once

#include "kernels/simd/vector.h"

/* Zipping the two halves of the rows, log2(LANES) times over, transposes a square. */
SPECIALIZED void transpose_square(Matrix out, Matrix x, size_t rows, size_t columns)
{
    Vec lines[LANES], zipped[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        lines[i] = i < rows ? vec_get(matrix_row(x, i), columns) : vec_zero();
    UNROLL
    for (size_t round = 1; round < LANES; round *= 2) {
        UNROLL
        for (size_t i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = vec_zip_low(lines[i], lines[i + LANES / 2]);
            zipped[2 * i + 1] = vec_zip_high(lines[i], lines[i + LANES / 2]);
        }
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            lines[i] = zipped[i];
    }
    UNROLL
    for (size_t j = 0; j < LANES; j++)
        if (j < columns)
            vec_put(matrix_row(out, j), lines[j], rows);
}

static void transpose(Matrix out, Matrix x)
{
    for (size_t i = 0; i < x.rows; i += LANES) {
        for (size_t j = 0; j < x.columns; j += LANES) {
            Matrix to = {.data = matrix_row(out, j) + i, .stride = out.stride};
            Matrix from = {.data = matrix_row(x, i) + j, .stride = x.stride};
            if (x.rows - i >= LANES && x.columns - j >= LANES)
                transpose_square(to, from, LANES, LANES);
            else
                transpose_square(to, from, x.rows - i, x.columns - j);
        }
    }
}

static void u8_to_f32(float *out, const uint8_t *x, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(out + i, vec_load_bytes(x + i));
    for (; i < count; i++)
        out[i] = x[i];
}

/* Load and store the vector that begins at (i, j), as far as the row goes. */
SPECIALIZED Vec matrix_get(Matrix matrix, size_t i, size_t j)
{
    return vec_get(matrix_row(matrix, i) + j, matrix.columns - j);
}

SPECIALIZED void matrix_put(Matrix matrix, size_t i, size_t j, Vec value)
{
    vec_put(matrix_row(matrix, i) + j, value, matrix.columns - j);
}

static void rescale(Matrix out, Matrix x, float scale, float offset)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j += LANES)
            matrix_put(out, i, j, matrix_get(x, i, j) * scale + offset);
}

static void add(Matrix out, Matrix a, Matrix b)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j += LANES)
            matrix_put(out, i, j, matrix_get(a, i, j) + matrix_get(b, i, j));
}

static void multiply(Matrix out, Matrix a, Matrix b)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j += LANES)
            matrix_put(out, i, j, matrix_get(a, i, j) * matrix_get(b, i, j));
}

static void dropout(float *y, const float *x, size_t count, DropoutMask mask)
{
    VecUint indices = {0};
    for (uint32_t lane = 0; lane < LANES; lane++)
        indices[lane] = mask.first + lane;
    for (size_t i = 0; i < count; i += LANES, indices += (uint32_t)LANES) {
        VecUint bits = indices;
        DROPOUT_HASH(bits, mask.key);
        Vec kept = (x ? vec_get(x + i, count - i) : vec_splat(1)) * mask.scale;
        vec_put(y + i, vec_select(bits >= mask.threshold, kept, vec_zero()), count - i);
    }
}
