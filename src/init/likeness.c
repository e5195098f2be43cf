#include "init/likeness.h"

#include <math.h>

enum {
    LEAST_ROWS = 20,      /* with fewer, columns agree by chance */
    MOST_CELLS = 1 << 16, /* of a contingency table */
    LEAST_ROWS_A_VALUE = 5,
};

static const double least_correlation = 0.995;
static const double least_association = 0.98;

/* Pearson's r of two series, by Welford's updates. */
typedef struct Correlation {
    double count, mean_x, mean_y, xx, yy, xy;
} Correlation;

static void correlation_add(Correlation *sums, double x, double y)
{
    double dx = x - sums->mean_x, dy = y - sums->mean_y;
    sums->count++;
    sums->mean_x += dx / sums->count;
    sums->mean_y += dy / sums->count;
    sums->xx += dx * (x - sums->mean_x);
    sums->yy += dy * (y - sums->mean_y);
    sums->xy += dx * (y - sums->mean_y);
}

static bool correlation_is_high(const Correlation *sums)
{
    return sums->count >= LEAST_ROWS &&
           fabs(sums->xy) > least_correlation * sqrt(sums->xx * sums->yy);
}

/* The ranks find a logarithm, which the values miss. */
static bool rise_together(size_t rows, const ColumnProfile *a, const ColumnProfile *b)
{
    Correlation values = {0}, ranks = {0};
    for (size_t row = 0; row < rows; row++) {
        if (isnan(a->values[row]) || isnan(b->values[row]))
            continue;
        correlation_add(&values, a->values[row], b->values[row]);
        correlation_add(&ranks, a->codes[row], b->codes[row]);
    }
    return correlation_is_high(&values) || correlation_is_high(&ranks);
}

/* Goodman and Kruskal's lambda: the share of wrong guesses of `asked` that knowing `given` saves.
 */
static double association(size_t rows, const ColumnProfile *given, const ColumnProfile *asked)
{
    MemoryPool pool = {0};
    size_t height = given->distinct + 1, width = asked->distinct + 1;
    size_t *counts = pool_alloc(&pool, height * width, sizeof *counts);
    size_t *totals = pool_alloc(&pool, width, sizeof *totals);
    size_t *best = pool_alloc(&pool, height, sizeof *best);
    size_t right_blindly = 0, right = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t known = given->codes[row], answer = asked->codes[row];
        best[known] = size_max(best[known], ++counts[known * width + answer]);
        right_blindly = size_max(right_blindly, ++totals[answer]);
    }
    for (size_t i = 0; i < height; i++)
        right += best[i];
    pool_free(&pool);
    return (double)(right - right_blindly) / (double)size_max(rows - right_blindly, 1);
}

static bool name_each_other(size_t rows, const ColumnProfile *a, const ColumnProfile *b)
{
    if (rows < LEAST_ROWS || a->distinct * b->distinct > MOST_CELLS)
        return false;
    if (size_max(a->distinct, b->distinct) * LEAST_ROWS_A_VALUE > rows)
        return false;
    return association(rows, a, b) >= least_association &&
           association(rows, b, a) >= least_association;
}

bool likeness_is_near_copy(const TableProfile *table, const ColumnProfile *column,
                           const ColumnProfile *target)
{
    return rise_together(table->sampled, column, target) ||
           name_each_other(table->sampled, column, target);
}
