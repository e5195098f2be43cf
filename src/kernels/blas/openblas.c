/* The matrix product through OpenBLAS.
 *
 * The library is loaded on demand, because merely linking it starts a spinning thread for every
 * core. It is told to keep to one, and is called from ours.
 */
#include "kernels/blas/openblas.h"

#include <assert.h>
#include <cblas.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define LIBRARY "libopenblas.so.0"

static struct {
    pthread_once_t once;
    __typeof__(cblas_sgemm) *sgemm;
    ShortText name;
    bool one_at_a_time; /* the serial build has no locks of its own */
    pthread_mutex_t turn;
} blas = {.once = PTHREAD_ONCE_INIT, .turn = PTHREAD_MUTEX_INITIALIZER};

static void load(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        blas.name = short_printf("%s", dlerror());
        return;
    }
    __typeof__(openblas_get_config) *describe = dlsym(library, "openblas_get_config");
    __typeof__(openblas_get_parallel) *parallel = dlsym(library, "openblas_get_parallel");
    __typeof__(openblas_set_num_threads) *set_threads = dlsym(library, "openblas_set_num_threads");
    blas.name = short_printf("%s", describe ? describe() : LIBRARY " is not OpenBLAS");
    if (!describe || !parallel || !set_threads)
        return;
    set_threads(1);
    blas.one_at_a_time = parallel() == OPENBLAS_SEQUENTIAL;
    blas.sgemm = dlsym(library, "cblas_sgemm");
}

ShortText kernels_blas_name(void)
{
    pthread_once(&blas.once, load);
    return blas.name;
}

bool blas_load(Error *error)
{
    ShortText name = kernels_blas_name();
    return blas.sgemm || fail(error, STATUS_USAGE,
                              "cannot load OpenBLAS (%s); install libopenblas0, or set "
                              "CNET_KERNELS=reference to do slowly without",
                              name.text);
}

/* c (+)= a b, where `a` is stored transposed if `flipped`. */
static void multiply(Matrix c, const float *a, size_t a_stride, bool flipped, const float *b,
                     size_t b_stride, size_t depth, bool accumulate)
{
    if (blas.one_at_a_time)
        pthread_mutex_lock(&blas.turn);
    blas.sgemm(CblasRowMajor, flipped ? CblasTrans : CblasNoTrans, CblasNoTrans, (int)c.rows,
               (int)c.columns, (int)depth, 1, a, (int)a_stride, b, (int)b_stride, accumulate,
               c.data, (int)c.stride);
    if (blas.one_at_a_time)
        pthread_mutex_unlock(&blas.turn);
}

enum { PIECE_ROWS = 64, PIECE_DEPTH = 256, PIECE_COLUMNS = 256 };

/* c (+)= rows [row, row + c.rows) of A, times columns [column, column + c.columns) of B. An A
 * that BLAS cannot address is copied a piece at a time. */
static void multiply_rows(const Gemm *p, Matrix c, size_t row, size_t column, bool accumulate)
{
    GemmAxis down = p->a_rows, along = p->a_depth;
    bool even = !down.offsets && !along.offsets;
    bool flipped = down.stride == 1 && along.stride >= p->rows;
    if (even && (flipped || (along.stride == 1 && down.stride >= p->depth))) {
        multiply(c, p->a + row * down.stride, flipped ? along.stride : down.stride, flipped,
                 p->b + column, p->b_stride, p->depth, accumulate);
        return;
    }
    float piece[PIECE_ROWS][PIECE_DEPTH];
    for (size_t top = 0; top < c.rows; top += PIECE_ROWS) {
        Matrix part = {matrix_row(c, top), size_min(PIECE_ROWS, c.rows - top), c.columns, c.stride};
        for (size_t done = 0; done < p->depth; done += PIECE_DEPTH) {
            size_t depth = size_min(PIECE_DEPTH, p->depth - done);
            for (size_t i = 0; i < part.rows; i++)
                for (size_t k = 0; k < depth; k++)
                    piece[i][k] =
                        p->a[gemm_axis_at(down, row + top + i) + gemm_axis_at(along, done + k)];
            multiply(part, piece[0], PIECE_DEPTH, false, p->b + done * p->b_stride + column,
                     p->b_stride, depth, accumulate || done);
        }
    }
}

/* Adds A B to a C whose rows are not evenly spaced, or overlap. */
static void scatter(const Gemm *p)
{
    float sums[PIECE_ROWS][PIECE_COLUMNS];
    for (size_t row = 0; row < p->rows; row += PIECE_ROWS) {
        for (size_t column = 0; column < p->columns; column += PIECE_COLUMNS) {
            Matrix piece = {sums[0], size_min(PIECE_ROWS, p->rows - row),
                            size_min(PIECE_COLUMNS, p->columns - column), PIECE_COLUMNS};
            multiply_rows(p, piece, row, column, false);
            for (size_t i = 0; i < piece.rows; i++) {
                Matrix c = {p->c + gemm_axis_at(p->c_rows, row + i) + column, 1, piece.columns, 0};
                kernels_blas.add(c, c, (Matrix){sums[i], 1, piece.columns, 0});
            }
        }
    }
}

void blas_product(const Gemm *p)
{
    assert(p->b_panel == PANEL && p->c_panel == PANEL);
    if (!p->rows || !p->columns)
        return;
    bool in_place = !p->c_rows.offsets && p->c_rows.stride >= p->columns && p->depth;
    for (size_t i = 0; i < p->rows && !in_place && !p->accumulate; i++)
        memset(p->c + gemm_axis_at(p->c_rows, i), 0, p->columns * sizeof *p->c);
    if (in_place)
        multiply_rows(p, (Matrix){p->c, p->rows, p->columns, p->c_rows.stride}, 0, 0,
                      p->accumulate);
    else if (p->depth)
        scatter(p);
    for (size_t i = 0; i < p->rows && (p->bias || p->relu); i++) {
        Matrix c = {p->c + gemm_axis_at(p->c_rows, i), 1, p->columns, 0};
        if (p->bias)
            kernels_blas.add(c, c, (Matrix){(float *)p->bias, 1, p->columns, 0});
        if (p->relu)
            kernels_blas.activation(FN_RELU, c, c);
    }
}
