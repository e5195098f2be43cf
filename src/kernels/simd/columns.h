/* Kernels with one factor or one sum for each column. They walk down a vector of columns at a
 * time, with its factors in registers, through bands of rows short enough to stay in L1. */
#pragma once

#include <math.h>

#include "kernels/simd/elementwise.h"

enum { BAND_ROWS = 32, STRIP_VECTORS = 32 };

/* The vector from `j` of an array [columns]; zeros if the array is null. */
SPECIALIZED Vec per_column(const float *vector, size_t j, size_t columns)
{
    return vector ? vec_get(vector + j, columns - j) : vec_zero();
}

/* The factors of some adjacent vectors of columns. */
enum { AFFINE_VECTORS = 2 };
typedef struct AffineFactors {
    Vec center, scale, shift, extra_scale;
} AffineFactors;

SPECIALIZED AffineFactors affine_factors(const Affine *f, size_t j, size_t left)
{
    return (AffineFactors){.center = f->x.center ? vec_get(f->x.center + j, left) : vec_zero(),
                           .scale = vec_get(f->scale + j, left),
                           .shift = f->shift ? vec_get(f->shift + j, left) : vec_zero(),
                           .extra_scale =
                               f->extra_scale ? vec_get(f->extra_scale + j, left) : vec_splat(1)};
}

/* Rows [first, end) of `vectors` vectors of columns from `j`, each of which has `left` lanes. */
SPECIALIZED void affine_band(Matrix out, const Affine *f, size_t first, size_t end, size_t j,
                             size_t vectors, size_t left)
{
    const Matrix x = f->x.block, extra = f->extra;
    const Rectifier relu = f->relu;
    AffineFactors by[AFFINE_VECTORS];
    FOR_UP_TO (v, vectors, AFFINE_VECTORS)
        by[v] = affine_factors(f, j + v * LANES, left);
    for (size_t i = first; i < end; i++) {
        FOR_UP_TO (v, vectors, AFFINE_VECTORS) {
            size_t at = j + v * LANES;
            if (v * LANES % PANEL == 0) {
                prefetch_past(matrix_row(x, i) + at, (end - first) * x.stride);
                prefetch_past(matrix_row(out, i) + at, (end - first) * out.stride);
                if (extra.data)
                    prefetch_past(matrix_row(extra, i) + at, (end - first) * extra.stride);
            }
            Vec value = vec_get(matrix_row(x, i) + at, left) - by[v].center;
            value = vec_fma(value, by[v].scale, by[v].shift);
            if (extra.data)
                value = vec_fma(vec_get(matrix_row(extra, i) + at, left), by[v].extra_scale, value);
            vec_put(matrix_row(out, i) + at, vec_rectify(relu, value), left);
        }
    }
}

/* The input often comes from far away, so a band is a page or so, which the hardware prefetches. */
static void affine(Matrix out, const Affine *f)
{
    enum { BAND_FLOATS = 1024, FEWEST_ROWS = 4, WIDE = AFFINE_VECTORS * LANES };
    const size_t band_rows = size_max(BAND_FLOATS / size_max(out.columns, 1), FEWEST_ROWS);
    for (size_t band = 0; band < out.rows; band += band_rows) {
        size_t end = size_min(band + band_rows, out.rows), j = 0;
        for (; j + WIDE <= out.columns; j += WIDE)
            affine_band(out, f, band, end, j, AFFINE_VECTORS, LANES);
        for (; j < out.columns; j += LANES)
            affine_band(out, f, band, end, j, 1, out.columns - j);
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

/* Adds rows [first, end) of the vector of columns from `j`, which has `left` lanes, to two totals.
 */
SPECIALIZED void add_band_moments(VecDouble totals[2], const ColumnMoments *m, size_t first,
                                  size_t end, size_t j, size_t left)
{
    const Matrix a = m->a.block, b = m->b.block, gate = m->gate, gated = m->gated;
    const Vec a_center = m->a.center ? vec_get(m->a.center + j, left) : vec_zero();
    const Vec b_center = m->b.center ? vec_get(m->b.center + j, left) : vec_zero();
    const size_t ahead = BAND_ROWS;
    const float ceiling = rectifier_ceiling(m->relu);
    Vec sum = vec_zero(), products = vec_zero();
    for (size_t i = first; i < end; i++) {
        Vec term = vec_get(matrix_row(a, i) + j, left) - a_center;
        prefetch_past(matrix_row(b, i) + j, ahead * b.stride);
        if (gate.data) {
            prefetch_past(matrix_row(a, i) + j, ahead * a.stride);
            prefetch_past(matrix_row(gate, i) + j, ahead * gate.stride);
            prefetch_past(matrix_row(gated, i) + j, ahead * gated.stride);
            Vec at = vec_get(matrix_row(gate, i) + j, left);
            term = vec_select((at > 0) & (at < ceiling), term, vec_zero());
            vec_put(matrix_row(gated, i) + j, term, left);
        }
        sum += term;
        products = vec_fma(term, vec_get(matrix_row(b, i) + j, left) - b_center, products);
    }
    totals[0] += __builtin_convertvector(sum, VecDouble);
    totals[1] += __builtin_convertvector(products, VecDouble);
}

/* Summed as column_sums does. Bands are short, so that the next one's chain of additions can begin
 * while this one's is under way. */
static void column_moments(const ColumnMoments *m)
{
    const size_t rows = m->a.block.rows, columns = m->a.block.columns;
    for (size_t left = 0; left < columns; left += STRIP_VECTORS * LANES) {
        const size_t vectors = size_min(STRIP_VECTORS, divide_up(columns - left, LANES));
        VecDouble totals[STRIP_VECTORS][2];
        for (size_t v = 0; v < vectors; v++)
            totals[v][0] = totals[v][1] = (VecDouble){0};
        for (size_t band = 0; band < rows; band += BAND_ROWS / 2) {
            size_t end = size_min(band + BAND_ROWS / 2, rows);
            for (size_t v = 0, j = left; v < vectors; v++, j += LANES) {
                if (columns - j >= LANES)
                    add_band_moments(totals[v], m, band, end, j, LANES);
                else
                    add_band_moments(totals[v], m, band, end, j, columns - j);
            }
        }
        for (size_t v = 0, j = left; v < vectors; v++, j += LANES) {
            vec_put(m->sums + j, __builtin_convertvector(totals[v][0], Vec), columns - j);
            vec_put(m->products + j, __builtin_convertvector(totals[v][1], Vec), columns - j);
        }
    }
}
