/* Keras takes the Q of a normal matrix's QR decomposition. The reflections that Q is made of are
 * independent, so they can be drawn directly, with nothing to decompose (Stewart, 1980).
 *
 * This uses none of the kernels, so that a seed gives the same weights with every set of them. */
#include "layers/weights/orthogonal.h"

#include <math.h>

#include "base/memory.h"

/* Vectors are padded with zeros to whole blocks. */
typedef float FourFloats __attribute__((vector_size(4 * sizeof(float))));
enum { BLOCK = 16 };

/* x -= v <v, x> factor, over `count` floats. */
static void reflect(float *x, const float *v, size_t count, float factor)
{
    FourFloats *xs = (FourFloats *)x, sums[BLOCK / 4] = {0};
    const FourFloats *vs = (const FourFloats *)v;
    for (size_t j = 0; j < count / 4; j += 4) {
        sums[0] += xs[j] * vs[j];
        sums[1] += xs[j + 1] * vs[j + 1];
        sums[2] += xs[j + 2] * vs[j + 2];
        sums[3] += xs[j + 3] * vs[j + 3];
    }
    FourFloats sum = sums[0] + sums[1] + sums[2] + sums[3];
    float scale = (sum[0] + sum[1] + sum[2] + sum[3]) * factor;
    for (size_t j = 0; j < count / 4; j++)
        xs[j] -= vs[j] * scale;
}

static void draw_unit_vector(float *u, size_t length, Random *random)
{
    double squares = 0;
    while (squares == 0) {
        for (size_t j = 0; j < length; j++) {
            u[j] = (float)random_normal(random);
            squares += (double)u[j] * u[j];
        }
    }
    for (size_t j = 0; j < length; j++)
        u[j] = (float)(u[j] / sqrt(squares));
}

/* Row k is a random unit vector u in the axes from k on. The rows after it are orthogonal to axis
 * k, so the reflection that takes that axis to the line of u makes them orthogonal to u. */
static void draw_orthonormal_rows(Matrix q, Random *random)
{
    for (size_t k = q.rows; k-- > 0;) {
        float *u = matrix_row(q, k);
        draw_unit_vector(u + k, q.columns - k, random);
        float along = u[k];
        size_t first = k / BLOCK * BLOCK;
        u[k] += copysignf(1, along); /* which makes u the normal of the mirror */
        for (size_t i = k + 1; i < q.rows; i++)
            reflect(matrix_row(q, i) + first, u + first, q.stride - first, 1 / (1 + fabsf(along)));
        u[k] = along;
    }
}

void draw_orthogonal(const Layout *layout, float *data, float gain, Random *random)
{
    MemoryPool pool = {0};
    bool wide = layout->rows <= layout->columns;
    Matrix q = {.rows = size_min(layout->rows, layout->columns),
                .columns = size_max(layout->rows, layout->columns)};
    q.stride = round_up(q.columns, BLOCK);
    q.data = pool_alloc(&pool, q.rows * q.stride, sizeof *q.data);
    draw_orthonormal_rows(q, random);
    for (size_t i = 0; i < layout->rows; i++)
        for (size_t j = 0; j < layout->columns; j++)
            data[layout_at(layout, i, j)] =
                gain * (wide ? matrix_row(q, i)[j] : matrix_row(q, j)[i]);
    pool_free(&pool);
}
