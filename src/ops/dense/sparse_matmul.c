/* Both ops go through the samples once for each panel of the kernel, since one panel stays in cache
 * where the whole kernel would not. */
#include "ops/dense/sparse_matmul.h"

#include <assert.h>
#include <string.h>

#include "graph/task.h"
#include "ops/dense/matmul.h"

/* The elements of one sample that may not be zero. */
typedef struct SparseSample {
    const uint32_t *elements; /* null for all of them */
    const float *values;
    size_t count;
} SparseSample;

/* Of the task's own samples. */
static SparseSample sparse_sample(const Task *task, size_t row)
{
    const Batch *batch = &task->step->batch;
    size_t column = ((const FeedParams *)task->node->params)->column;
    size_t sample = task->samples.first + row;
    const Column *source = &batch->columns[column];
    assert(source->dtype == DTYPE_F32);
    if (!source->nonzeros.starts)
        return (SparseSample){.values = batch_sample(batch, column, sample), .count = source->size};
    const size_t *start = source->nonzeros.starts + batch->index[sample];
    return (SparseSample){.elements = source->nonzeros.elements + start[0],
                          .values = source->nonzeros.values + start[0],
                          .count = start[1] - start[0]};
}

static inline size_t element_at(SparseSample x, size_t i)
{
    return x.elements ? x.elements[i] : i;
}

/* A whole panel has a loop of fixed length, which the compiler turns into vectors. */
static inline void add_scaled(float *restrict sum, const float *restrict terms, float factor,
                              size_t count)
{
    if (count == PANEL) {
#pragma GCC unroll 4
        for (size_t i = 0; i < PANEL; i++)
            sum[i] += factor * terms[i];
    } else {
        for (size_t i = 0; i < count; i++)
            sum[i] += factor * terms[i];
    }
}

/* y[sample] = bias + the sum of x[sample, k] W[k] */
static void forward(const Task *task)
{
    const float *bias = task_in(task, MATMUL_BIAS).data;
    Matrix y = task_out(task, OP_OUTPUT);
    Gemm kernel = {0};
    const Value *weights = task->node->in[MATMUL_KERNEL];
    gemm_read_weights(&kernel, weights, task_columns(task, weights->layout.columns));
    for (size_t first = 0; first < y.columns; first += PANEL) {
        const float *panel = kernel.b + first / PANEL * kernel.b_panel;
        size_t width = size_min(PANEL, y.columns - first);
        for (size_t row = 0; row < y.rows; row++) {
            SparseSample x = sparse_sample(task, row);
            float sum[PANEL] = {0};
            if (bias)
                memcpy(sum, bias + first, width * sizeof *sum);
            for (size_t i = 0; i < x.count; i++)
                if (x.values[i] != 0)
                    add_scaled(sum, panel + element_at(x, i) * kernel.b_stride, x.values[i], width);
            for (size_t j = 0; j < width; j++)
                matrix_row(y, row)[first + j] = rectify(task->node->relu, sum[j]);
        }
    }
}

const Op op_sparse_matmul = {
    .name = "sparse_matmul",
    .run = forward,
    .inputs = {[MATMUL_X] = OPTIONAL(WHOLE),
               [MATMUL_KERNEL] = REQUIRED(COLUMNS),
               [MATMUL_BIAS] = OPTIONAL(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
    .takes_relu = true,
};

static void clear(Matrix panel)
{
    if (panel.stride == panel.columns) {
        memset(panel.data, 0, panel.rows * panel.columns * sizeof *panel.data);
        return;
    }
    for (size_t k = 0; k < panel.rows; k++)
        memset(matrix_row(panel, k), 0, panel.columns * sizeof *panel.data);
}

/* dW[k] = the sum of x[sample, k] dy[sample] */
static void backward_weights(const Task *task)
{
    Matrix dy = task_in(task, MATMUL_DW_DY);
    Gemm gradient = {0};
    const Value *out = task->node->out[OP_OUTPUT];
    gemm_write_gradient(&gradient, task, out, task_column_block(task, &out->layout));
    for (size_t first = 0; first < gradient.columns; first += PANEL) {
        Matrix panel = {.data = gradient.c + first / PANEL * gradient.c_panel,
                        .rows = gradient.rows,
                        .columns = size_min(PANEL, gradient.columns - first),
                        .stride = gradient.c_rows.stride};
        if (!gradient.accumulate)
            clear(panel);
        for (size_t row = 0; row < dy.rows; row++) {
            SparseSample x = sparse_sample(task, row);
            const float *terms = matrix_row(dy, row) + first;
            for (size_t i = 0; i < x.count; i++)
                if (x.values[i] != 0)
                    add_scaled(matrix_row(panel, element_at(x, i)), terms, x.values[i],
                               panel.columns);
        }
    }
}

const Op op_sparse_matmul_backward_weights = {
    .name = "sparse_matmul_kernel_gradient",
    .run = backward_weights,
    .inputs = {[MATMUL_DW_X] = OPTIONAL(WHOLE), [MATMUL_DW_DY] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};
