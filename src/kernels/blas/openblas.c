/* GEMM through OpenBLAS.
 *
 * The library is loaded on demand, because merely linking it starts a spinning thread for every
 * core. It is limited to one thread, and cnet's own threads call it.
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
    bool needs_lock; /* the serial build has no locks of its own */
    pthread_mutex_t lock;
} blas = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void load(void)
{
    /* The OpenMP build reads only the second, and there openblas_set_num_threads holds for no
     * thread but the one that calls it. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("OMP_NUM_THREADS", "1", 1);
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
    blas.needs_lock = parallel() == OPENBLAS_SEQUENTIAL;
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
    if (blas.sgemm)
        return true;
    return fail(error, STATUS_USAGE,
                "cannot load OpenBLAS (%s); install libopenblas0, or set "
                "CNET_KERNELS=reference to do slowly without",
                name.text);
}

/* c = a b, or c += a b. `a` is [c.rows, depth], or [depth, c.rows] if `transposed`, and `b` is
 * [depth, c.columns]. */
static void call_sgemm(Matrix c, const float *a, size_t a_stride, bool transposed, const float *b,
                       size_t b_stride, size_t depth, bool accumulate)
{
    if (blas.needs_lock)
        pthread_mutex_lock(&blas.lock);
    blas.sgemm(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, (int)c.rows,
               (int)c.columns, (int)depth, 1, a, (int)a_stride, b, (int)b_stride, accumulate,
               c.data, (int)c.stride);
    if (blas.needs_lock)
        pthread_mutex_unlock(&blas.lock);
}

enum { BLOCK_ROWS = 64, BLOCK_DEPTH = 256, BLOCK_COLUMNS = 256 };

static Matrix row_vector(float *data, size_t columns)
{
    return (Matrix){.data = data, .rows = 1, .columns = columns};
}

/* Computes into `c`, or adds to it, the block of A B whose first element is (row, column). An A
 * that no leading dimension describes is gathered into a buffer, a block at a time. */
static void gemm_block(const Gemm *p, Matrix c, size_t row, size_t column, bool accumulate)
{
    GemmAxis down = p->a_rows, along = p->a_depth;
    bool strided = !down.offsets && !along.offsets;
    bool row_major = along.stride == 1 && down.stride >= p->depth;
    bool transposed = down.stride == 1 && along.stride >= p->rows;
    if (strided && (transposed || row_major)) {
        call_sgemm(c, p->a + row * down.stride, transposed ? along.stride : down.stride, transposed,
                   p->b + column, p->b_stride, p->depth, accumulate);
        return;
    }
    float gathered[BLOCK_ROWS][BLOCK_DEPTH];
    for (size_t top = 0; top < c.rows; top += BLOCK_ROWS) {
        Matrix part = {.data = matrix_row(c, top),
                       .rows = size_min(BLOCK_ROWS, c.rows - top),
                       .columns = c.columns,
                       .stride = c.stride};
        for (size_t done = 0; done < p->depth; done += BLOCK_DEPTH) {
            size_t depth = size_min(BLOCK_DEPTH, p->depth - done);
            for (size_t i = 0; i < part.rows; i++)
                for (size_t k = 0; k < depth; k++)
                    gathered[i][k] =
                        p->a[gemm_axis_at(down, row + top + i) + gemm_axis_at(along, done + k)];
            call_sgemm(part, gathered[0], BLOCK_DEPTH, false, p->b + done * p->b_stride + column,
                       p->b_stride, depth, accumulate || done);
        }
    }
}

/* Row `row` of C, as a matrix of one row. */
static Matrix row_of_c(const Gemm *p, size_t row)
{
    return row_vector(p->c + gemm_axis_at(p->c_rows, row), p->columns);
}

/* Adds A B to a C whose rows are not evenly spaced, or overlap. */
static void gemm_scattered(const Gemm *p, const Kernels *elementwise)
{
    float sums[BLOCK_ROWS][BLOCK_COLUMNS];
    for (size_t row = 0; row < p->rows; row += BLOCK_ROWS) {
        for (size_t column = 0; column < p->columns; column += BLOCK_COLUMNS) {
            Matrix block = {.data = sums[0],
                            .rows = size_min(BLOCK_ROWS, p->rows - row),
                            .columns = size_min(BLOCK_COLUMNS, p->columns - column),
                            .stride = BLOCK_COLUMNS};
            gemm_block(p, block, row, column, false);
            for (size_t i = 0; i < block.rows; i++) {
                Matrix c = row_vector(row_of_c(p, row + i).data + column, block.columns);
                elementwise->add(c, c, row_vector(sums[i], block.columns));
            }
        }
    }
}

static void apply_epilogue(const Gemm *p, const Kernels *elementwise)
{
    for (size_t i = 0; i < p->rows; i++) {
        Matrix c = row_of_c(p, i);
        if (p->bias)
            elementwise->add(c, c, row_vector((float *)p->bias, p->columns));
        if (p->addend)
            elementwise->add(c, c, row_vector((float *)p->addend + (c.data - p->c), p->columns));
        if (p->relu)
            elementwise->activation(p->relu == RELU6 ? FN_RELU6 : FN_RELU, c, c);
        if (p->gate) {
            Matrix gate = row_vector((float *)p->gate + (c.data - p->c), p->columns);
            elementwise->activation_backward(FN_RELU, c, c, gate);
        }
    }
}

void blas_gemm(const Gemm *gemm, const Kernels *elementwise)
{
    assert(gemm->b_panel == PANEL && gemm->c_panel == PANEL);
    if (!gemm->rows || !gemm->columns)
        return;
    bool c_is_row_major = !gemm->c_rows.offsets && gemm->c_rows.stride >= gemm->columns;
    if (c_is_row_major && gemm->depth) {
        Matrix c = {.data = gemm->c,
                    .rows = gemm->rows,
                    .columns = gemm->columns,
                    .stride = gemm->c_rows.stride};
        gemm_block(gemm, c, 0, 0, gemm->accumulate);
    } else {
        if (!gemm->accumulate)
            for (size_t i = 0; i < gemm->rows; i++)
                memset(row_of_c(gemm, i).data, 0, gemm->columns * sizeof *gemm->c);
        if (gemm->depth)
            gemm_scattered(gemm, elementwise);
    }
    if (gemm->bias || gemm->addend || gemm->relu || gemm->gate)
        apply_epilogue(gemm, elementwise);
}
