/* Kernels with one factor or one sum for each column. They walk down a vector of columns at a
 * time, with its factors in registers, through bands of rows short enough to stay in L1. */
#pragma once

#include "kernels/simd/elementwise.h"

enum { BAND_ROWS = 32 };

/* The vector from `j` of an array [columns]; zeros if the array is null. */
SPECIALIZED Vec per_column(const float *vector, size_t j, size_t columns)
{
    return vector ? vec_get(vector + j, columns - j) : vec_zero();
}

static void affine(Matrix out, CenteredMatrix x, const float *scale, const float *shift,
                   Matrix extra, const float *extra_scale)
{
    for (size_t band = 0; band < out.rows; band += BAND_ROWS) {
        size_t end = size_min(band + BAND_ROWS, out.rows);
        for (size_t j = 0; j < out.columns; j += LANES) {
            Vec center = per_column(x.center, j, out.columns),
                gain = per_column(scale, j, out.columns);
            Vec offset = per_column(shift, j, out.columns);
            Vec extra_gain = per_column(extra_scale, j, out.columns);
            for (size_t i = band; i < end; i++) {
                Vec value = vec_fma(matrix_get(x.block, i, j) - center, gain, offset);
                if (extra.data)
                    value = vec_fma(matrix_get(extra, i, j), extra_gain, value);
                matrix_put(out, i, j, value);
            }
        }
    }
}

/* Adds a(i, j) * b(i, j), or a(i, j) if b has no data, each less its center. */
SPECIALIZED Vec add_term(Vec sum, Matrix a, Vec a_center, Matrix b, Vec b_center, size_t i,
                         size_t j)
{
    Vec left = matrix_get(a, i, j) - a_center;
    return b.data ? vec_fma(left, matrix_get(b, i, j) - b_center, sum) : sum + left;
}

/* The sum over rows [first, end) of the vector of columns from `j`. */
SPECIALIZED Vec sum_band(CenteredMatrix a, CenteredMatrix b, size_t first, size_t end, size_t j)
{
    Vec a_center = per_column(a.center, j, a.block.columns);
    Vec b_center = per_column(b.center, j, a.block.columns);
    Vec even = vec_zero(), odd = vec_zero();
    for (size_t i = first; i < end; i += 2) {
        even = add_term(even, a.block, a_center, b.block, b_center, i, j);
        if (i + 1 < end)
            odd = add_term(odd, a.block, a_center, b.block, b_center, i + 1, j);
    }
    return even + odd;
}

typedef double VecDouble __attribute__((vector_size(2 * sizeof(Vec))));

/* Bands are summed in float, and their sums in double. A running float sum would round each band in
 * the same direction once it had grown large, and so drift. */
static void column_sums(float *sums, CenteredMatrix a, CenteredMatrix b, float scale,
                        bool accumulate)
{
    enum { STRIP_VECTORS = 32 };
    const size_t rows = a.block.rows, columns = a.block.columns;
    for (size_t left = 0; left < columns; left += STRIP_VECTORS * LANES) {
        const size_t vectors = size_min(STRIP_VECTORS, divide_up(columns - left, LANES));
        VecDouble totals[STRIP_VECTORS];
        for (size_t v = 0; v < vectors; v++)
            totals[v] = (VecDouble){0};
        for (size_t band = 0; band < rows; band += BAND_ROWS) {
            size_t end = size_min(band + BAND_ROWS, rows);
            for (size_t v = 0; v < vectors; v++) {
                Vec sum = sum_band(a, b, band, end, left + v * LANES);
                totals[v] += __builtin_convertvector(sum, VecDouble);
            }
        }
        for (size_t v = 0, j = left; v < vectors; v++, j += LANES) {
            Vec total = __builtin_convertvector(totals[v] * (double)scale, Vec);
            vec_put(sums + j, total + per_column(accumulate ? sums : NULL, j, columns),
                    columns - j);
        }
    }
}

/* NaNs are noted apart, which keeps the chain of dependent instructions short. */
static void column_maxima(float *maxima, Matrix x)
{
    for (size_t band = 0; band < x.rows; band += BAND_ROWS) {
        size_t end = size_min(band + BAND_ROWS, x.rows);
        for (size_t j = 0; j < x.columns; j += LANES) {
            Vec best = per_column(band ? maxima : x.data, j, x.columns);
            VecInt unordered = best != best; /* NOLINT(misc-redundant-expression): true for NaN */
            for (size_t i = band; i < end; i++) {
                Vec value = matrix_get(x, i, j);
                unordered |= value != value; /* NOLINT(misc-redundant-expression) */
                best = vec_max(best, value);
            }
            vec_put(maxima + j, vec_select(unordered, vec_splat(NAN), best), x.columns - j);
        }
    }
}

static void column_maxima_backward(Matrix dx, const float *dy, Matrix x, const float *maxima)
{
    enum { STRIP_VECTORS = 32 };
    for (size_t left = 0; left < x.columns; left += STRIP_VECTORS * LANES) {
        const size_t vectors = size_min(STRIP_VECTORS, divide_up(x.columns - left, LANES));
        Vec best[STRIP_VECTORS], shares[STRIP_VECTORS];
        VecInt ties[STRIP_VECTORS];
        for (size_t v = 0; v < vectors; v++) {
            best[v] = per_column(maxima, left + v * LANES, x.columns);
            ties[v] = (VecInt){0};
        }
        for (size_t i = 0; i < x.rows; i++)
            for (size_t v = 0; v < vectors; v++)
                ties[v] -= matrix_get(x, i, left + v * LANES) == best[v]; /* true is -1 */
        for (size_t v = 0; v < vectors; v++)
            shares[v] =
                per_column(dy, left + v * LANES, x.columns) / __builtin_convertvector(ties[v], Vec);
        for (size_t i = 0; i < x.rows; i++) {
            for (size_t v = 0, j = left; v < vectors; v++, j += LANES) {
                VecInt won = matrix_get(x, i, j) == best[v];
                matrix_put(dx, i, j, vec_select(won, shares[v], vec_zero()));
            }
        }
    }
}
