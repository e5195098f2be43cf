/* GEMM and the reductions of every kernel set, at sizes that cross all their blocks many times,
 * against sums made here in double precision. Each runs on two kinds of data.
 *
 * Small whole numbers keep every partial sum below 2^24, where float32 is exact in any order. The
 * result must be equal, so one term lost or repeated among a million shows.
 *
 * Fractions show the rounding. An addition errs by at most u = 2^-24 of the partial sum, in either
 * direction, and so with a standard deviation below u / sqrt(3) of it. Let S be the sum of the n
 * terms' magnitudes, and take the worst order, one term after another:
 *
 *   - With random signs, the k'th partial sum is near sqrt(k) S / n. The errors of all n additions
 *     then have a deviation of about u S / 2, whatever n is.
 *   - With one sign, it is near k S / n, and the deviation is u S sqrt(n) / 3.
 */
#include "support/sandbox.h"

#include <float.h>
#include <math.h>

#include "base/random.h"
#include "graph/layout.h"

/* The error allowed, in units of u S. It is 16 deviations for terms of random sign, because the
 * partial sums vary too, and millions of results are checked. */
enum { ROUNDINGS = 8 };

typedef struct Data {
    MemoryPool pool;
    Random random;
    bool whole; /* from -2 to 2; otherwise fractions between -1 and 1 */
} Data;

/* A sum in double precision, and S. */
typedef struct Expected {
    double sum, magnitudes;
} Expected;

static float *draw(Data *data, size_t count)
{
    float *values = pool_alloc(&data->pool, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = data->whole ? (float)random_below(&data->random, 5) - 2
                                : (float)(2 * random_uniform(&data->random) - 1);
    return values;
}

static void add_term(Expected *expected, double term)
{
    expected->sum += term;
    expected->magnitudes += fabs(term);
}

static void expect_sum(const Data *data, const Kernels *kernels, const char *what, float got,
                       Expected want, double roundings)
{
    double bound = data->whole ? 0 : roundings * (FLT_EPSILON / 2) * want.magnitudes;
    if (fabs(got - want.sum) <= bound)
        return;
    print_error("%s, %s: %.9g is not within %g of %.9g\n", kernels->name, what, got, bound,
                want.sum);
    assert_true(false);
}

/* Null past the last set. */
static const Kernels *kernel_set(size_t index)
{
    if (!kernels_available(index))
        return NULL;
    Error error;
    const Kernels *kernels = kernels_choose(kernels_available(index), &error);
    assert_non_null(kernels);
    return kernels;
}

/* C + A B + bias, with every matrix row-major. */
typedef struct GemmCase {
    size_t rows, columns, depth;
    bool sparse; /* three quarters of A are zeros */
    float *a, *a_transposed, *b, *c, *bias;
    Expected *expected; /* [rows, columns] */
} GemmCase;

static void draw_operands(Data *data, GemmCase *g)
{
    g->a = draw(data, g->rows * g->depth);
    g->b = draw(data, g->depth * g->columns);
    g->c = draw(data, g->rows * g->columns);
    g->bias = draw(data, g->columns);
    g->a_transposed = pool_alloc(&data->pool, g->rows * g->depth, sizeof *g->a);
    g->expected = pool_alloc(&data->pool, g->rows * g->columns, sizeof *g->expected);
    for (size_t i = 0; i < g->rows; i++) {
        float *a = g->a + i * g->depth;
        Expected *expected = g->expected + i * g->columns;
        for (size_t j = 0; j < g->columns; j++) {
            add_term(&expected[j], g->c[i * g->columns + j]);
            add_term(&expected[j], g->bias[j]);
        }
        for (size_t k = 0; k < g->depth; k++) {
            if (g->sparse && random_below(&data->random, 4))
                a[k] = 0;
            g->a_transposed[k * g->rows + i] = a[k];
            for (size_t j = 0; j < g->columns; j++)
                add_term(&expected[j], (double)a[k] * g->b[k * g->columns + j]);
        }
    }
}

static GemmAxis as_table(MemoryPool *pool, GemmAxis axis, size_t count)
{
    uint32_t *offsets = pool_alloc(pool, count, sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        offsets[i] = (uint32_t)(i * axis.stride);
    return (GemmAxis){.offsets = offsets};
}

/* How the operands lie in a Dense layer, in its kernel's gradient, and in a convolution. */
typedef enum GemmForm { FORM_FORWARD, FORM_GRADIENT, FORM_TABLES, FORM_COUNT } GemmForm;

static void check_gemm(const Data *data, const Kernels *kernels, const GemmCase *g, GemmForm form)
{
    MemoryPool pool = {0};
    Shape b_shape = SHAPE(g->depth, g->columns);
    bool packed = kernels->packs && form != FORM_TABLES;
    Layout b_layout = packed ? layout_packed(b_shape) : layout_plain(b_shape);
    float *b = pool_alloc(&pool, b_layout.size, sizeof *b);
    layout_import(&b_layout, b, g->b);
    Gemm gemm = {
        .rows = g->rows,
        .columns = g->columns,
        .depth = g->depth,
        .a = g->a,
        .a_rows = {.stride = g->depth},
        .a_depth = {.stride = 1},
        .b = b,
        .b_stride = b_layout.stride,
        .b_panel = b_layout.panel,
        .b_padded = packed,
        .c = pool_copy(&pool, g->c, g->rows * g->columns * sizeof *g->c),
        .c_rows = {.stride = g->columns},
        .c_panel = PANEL,
        .bias = g->bias,
        .accumulate = true,
        .relu = form == FORM_FORWARD ? RELU : NO_RELU,
    };
    if (form == FORM_GRADIENT) {
        gemm.a = g->a_transposed;
        gemm.a_rows.stride = 1;
        gemm.a_depth.stride = g->rows;
    } else if (form == FORM_TABLES) {
        gemm.a_rows = as_table(&pool, gemm.a_rows, g->rows);
        gemm.a_depth = as_table(&pool, gemm.a_depth, g->depth);
        gemm.c_rows = as_table(&pool, gemm.c_rows, g->rows);
    }
    kernels->gemm(&gemm);

    const char *what =
        pool_printf(&pool, "%s gemm in form %d", g->sparse ? "sparse" : "dense", form);
    for (size_t i = 0; i < g->rows * g->columns; i++) {
        Expected want = g->expected[i];
        if (gemm.relu)
            want.sum = fmax(want.sum, 0);
        expect_sum(data, kernels, what, gemm.c[i], want, ROUNDINGS);
    }
    pool_free(&pool);
}

static void check_gemm_of_size(size_t rows, size_t columns, size_t depth)
{
    for (int variant = 0; variant < 4; variant++) {
        Data data = {.random = {.key = rows}, .whole = variant % 2};
        GemmCase g = {.rows = rows, .columns = columns, .depth = depth, .sparse = variant / 2};
        draw_operands(&data, &g);
        for (size_t set = 0; kernel_set(set); set++)
            for (GemmForm form = 0; form < FORM_COUNT; form++)
                check_gemm(&data, kernel_set(set), &g, form);
        pool_free(&data.pool);
    }
}

static void gemm_with_thousands_of_rows(void **state)
{
    (void)state;
    check_gemm_of_size(4099, 53, 71);
}

static void gemm_with_thousands_of_columns(void **state)
{
    (void)state;
    check_gemm_of_size(19, 4111, 131);
}

static void gemm_with_a_depth_of_tens_of_thousands(void **state)
{
    (void)state;
    check_gemm_of_size(11, 51, 30011);
}

static void gemm_with_several_blocks_on_every_axis(void **state)
{
    (void)state;
    check_gemm_of_size(263, 261, 521);
}

/* The vector sets add at most 256 terms in a row in float32. Even with one sign, such a chain has a
 * deviation of about 5 u of its sum, and the hundreds of chains here average that to below u / 3.
 */
static void check_vector_reductions(Data *data, size_t count)
{
    const float l1 = 1, l2 = 0.5F;
    const float *a = draw(data, count), *b = draw(data, count);
    Expected dot = {0}, magnitudes = {0}, squares = {0}, gradient_squares = {0};
    for (size_t i = 0; i < count; i++) {
        double sign = (b[i] > 0) - (b[i] < 0), gradient = a[i] + l1 * sign + 2.0 * l2 * b[i];
        add_term(&dot, (double)a[i] * b[i]);
        add_term(&magnitudes, fabsf(a[i]));
        add_term(&squares, (double)a[i] * a[i]);
        add_term(&gradient_squares, gradient * gradient);
    }
    for (size_t set = 0; kernel_set(set); set++) {
        const Kernels *k = kernel_set(set);
        expect_sum(data, k, "dot", k->dot(a, b, count), dot, ROUNDINGS);
        expect_sum(data, k, "dot with itself", k->dot(a, a, count), squares, ROUNDINGS);
        expect_sum(data, k, "sum_magnitudes", k->sum_magnitudes(a, count), magnitudes, ROUNDINGS);
        expect_sum(data, k, "gradient_squares", k->gradient_squares(a, b, count, l1, l2),
                   gradient_squares, ROUNDINGS);
    }
}

static void reductions_of_a_million_elements(void **state)
{
    (void)state;
    for (int whole = 0; whole < 2; whole++) {
        Data data = {.whole = whole};
        check_vector_reductions(&data, 300007);
        check_vector_reductions(&data, 1000003);
        pool_free(&data.pool);
    }
}

enum { SUM_ROWS = 300007, SUM_COLUMNS = 19 };

/* Values whose mean is the center, as a batch normalization has them. */
static CenteredMatrix draw_centered(Data *data)
{
    float *values = draw(data, SUM_ROWS * SUM_COLUMNS), *center = draw(data, SUM_COLUMNS);
    for (size_t i = 0; i < SUM_ROWS * SUM_COLUMNS; i++)
        values[i] += center[i % SUM_COLUMNS];
    return (CenteredMatrix){
        .block = {.data = values, .rows = SUM_ROWS, .columns = SUM_COLUMNS, .stride = SUM_COLUMNS},
        .center = center,
    };
}

static double centered_at(CenteredMatrix x, size_t i, size_t j)
{
    return (double)matrix_row(x.block, i)[j] - x.center[j];
}

static void check_column_sums(const Data *data, const char *what, CenteredMatrix a,
                              CenteredMatrix b)
{
    const float scale = 0.25F;
    Expected expected[SUM_COLUMNS] = {0};
    for (size_t i = 0; i < SUM_ROWS; i++)
        for (size_t j = 0; j < SUM_COLUMNS; j++)
            add_term(&expected[j],
                     scale * centered_at(a, i, j) * (b.block.data ? centered_at(b, i, j) : 1));
    for (size_t set = 0; kernel_set(set); set++) {
        const Kernels *kernels = kernel_set(set);
        float sums[SUM_COLUMNS];
        kernels->column_sums(sums, a, b, scale, false);
        for (size_t j = 0; j < SUM_COLUMNS; j++)
            expect_sum(data, kernels, what, sums[j], expected[j], ROUNDINGS);
    }
}

static void column_sums_of_hundreds_of_thousands_of_rows(void **state)
{
    (void)state;
    for (int whole = 0; whole < 2; whole++) {
        Data data = {.whole = whole};
        CenteredMatrix a = draw_centered(&data), b = draw_centered(&data);
        check_column_sums(&data, "column sums", a, (CenteredMatrix){0});
        check_column_sums(&data, "column sums of products", a, b);
        check_column_sums(&data, "column sums of squares", a, a);
        for (size_t j = 0; !whole && j < SUM_COLUMNS; j++)
            ((float *)a.center)[j] = -10000;
        check_column_sums(&data, "column sums with a large mean", a, (CenteredMatrix){0});
        pool_free(&data.pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_with_thousands_of_rows),
        cmocka_unit_test(gemm_with_thousands_of_columns),
        cmocka_unit_test(gemm_with_a_depth_of_tens_of_thousands),
        cmocka_unit_test(gemm_with_several_blocks_on_every_axis),
        cmocka_unit_test(reductions_of_a_million_elements),
        cmocka_unit_test(column_sums_of_hundreds_of_thousands_of_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
