#include "ops/dense/matmul.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "graph/cost.h"
#include "ops/dense/transpose.h"
#include "ops/norm/columns.h"

enum { TRANSPOSED_ROWS = 64 }; /* samples of dy that backward_data transposes at a time */

/* Where a part begins. One that is empty must not point beyond the matrix. */
static size_t first_element(const Layout *layout, size_t row, Span columns)
{
    return columns.count ? layout_at(layout, row, columns.first) : 0;
}

void gemm_read_weights(Gemm *gemm, const Value *weights, Span columns)
{
    const Layout *layout = &weights->layout;
    gemm->columns = columns.count;
    gemm->b = weights->data + first_element(layout, 0, columns);
    gemm->b_stride = layout->stride;
    gemm->b_panel = layout->panel;
    gemm->b_padded = layout->packed;
}

void gemm_write_gradient(Gemm *gemm, const Task *task, const Value *gradient, Block part)
{
    const Layout *layout = &gradient->layout;
    gemm->rows = part.rows.count;
    gemm->columns = part.columns.count;
    gemm->c =
        value_copy(gradient, task->shard) + first_element(layout, part.rows.first, part.columns);
    gemm->c_rows = (GemmAxis){.stride = layout->stride};
    gemm->c_panel = layout->panel;
    gemm->accumulate = task->accumulate;

    /* The optimizer reads the last panel's padding, which must be zero. */
    bool has_padding = layout->packed && gemm->columns % PANEL != 0;
    if (has_padding && !task->accumulate)
        memset(gemm->c + gemm->columns / PANEL * layout->panel, 0,
               gemm->rows * PANEL * sizeof *gemm->c);
}

static void forward(const Task *task)
{
    Matrix x = task_in(task, MATMUL_X), y = task_out(task, OP_OUTPUT);
    Gemm gemm = {.rows = x.rows,
                 .depth = x.columns,
                 .a = x.data,
                 .a_rows = {.stride = x.stride},
                 .a_depth = {.stride = 1},
                 .rows_apart = task->step->samples_apart,
                 .c = y.data,
                 .c_rows = {.stride = y.stride},
                 .c_panel = PANEL,
                 .bias = task_in(task, MATMUL_BIAS).data,
                 .relu = task->node->relu,
                 .addend = task_in(task, PRODUCT_ADDEND).data,
                 .gate = task_in(task, PRODUCT_GATE).data};
    const Value *kernel = task->node->in[MATMUL_KERNEL];
    gemm_read_weights(&gemm, kernel, task_columns(task, kernel->layout.columns));
    task->kernels->gemm(&gemm);
}

static void backward_weights(const Task *task)
{
    Matrix x = task_in(task, MATMUL_DW_X), dy = task_in(task, MATMUL_DW_DY);
    Gemm gemm = {.depth = x.rows,
                 .a = x.data,
                 .a_rows = {.stride = 1},
                 .a_depth = {.stride = x.stride},
                 .b = dy.data,
                 .b_stride = dy.stride,
                 .b_panel = PANEL,
                 .b_padded = dy.stride % PANEL == 0};
    const Value *gradient = task->node->out[OP_OUTPUT];
    gemm_write_gradient(&gemm, task, gradient, task_column_block(task, &gradient->layout));
    task->kernels->gemm(&gemm);
}

const Op op_matmul_backward_weights = {
    .name = "matmul_kernel_gradient",
    .run = backward_weights,
    .inputs = {[MATMUL_DW_X] = REQUIRED(WHOLE), [MATMUL_DW_DY] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

/* With the samples along the vectors, W is the gemm's A and is read as it lies. The node's params
 * say where each of its columns begins, or are null if it is not packed. */
void matmul_transposed_dx(const Task *task, Matrix dx_t, Matrix dy, size_t corner, float *spare)
{
    const Value *kernel = task->node->in[MATMUL_DX_KERNEL];
    Matrix dy_t = transpose_into(task->kernels, spare, dy);
    task->kernels->gemm(&(Gemm){.rows = dx_t.rows,
                                .columns = dy.rows,
                                .depth = dy.columns,
                                .a = kernel->data + corner,
                                .a_rows = {.stride = kernel->layout.stride},
                                .a_depth = {.stride = 1, .offsets = task->node->params},
                                .b = dy_t.data,
                                .b_stride = dy_t.stride,
                                .b_panel = PANEL,
                                .b_padded = true,
                                .c = dx_t.data,
                                .c_rows = {.stride = dx_t.stride},
                                .c_panel = PANEL});
}

static void backward_data(const Task *task)
{
    const Layout *kernel = &task->node->in[MATMUL_DX_KERNEL]->layout;
    Matrix dy = task_in(task, MATMUL_DX_DY), dx = task_out(task, OP_OUTPUT);
    if (!dx.columns)
        return;
    size_t corner = task_columns(task, kernel->rows).first * kernel->stride;
    for (size_t row = 0; row < dy.rows; row += TRANSPOSED_ROWS) {
        size_t rows = size_min(TRANSPOSED_ROWS, dy.rows - row);
        Matrix dx_t = {.data = task->scratch,
                       .rows = dx.columns,
                       .columns = rows,
                       .stride = round_up(rows, PANEL)};
        float *after_dx_t = matrix_row(dx_t, dx_t.rows);
        matmul_transposed_dx(task, dx_t, matrix_rows(dy, row, rows), corner, after_dx_t);
        task->kernels->transpose(matrix_rows(dx, row, rows), dx_t);
    }
}

const Op op_matmul_backward_data = {
    .name = "matmul_input_gradient",
    .run = backward_data,
    .inputs = {[MATMUL_DX_DY] = REQUIRED(WHOLE), [MATMUL_DX_KERNEL] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(COLUMNS)},
};

/* A tile may hold too few samples to fill a vector, so a node split by samples multiplies by a
 * transposed copy of W instead. */
const Op op_matmul_by_transposed = {
    .name = "matmul_input_gradient",
    .run = forward,
    .inputs = {[MATMUL_X] = REQUIRED(WHOLE),
               [MATMUL_KERNEL] = REQUIRED(WHOLE),
               [MATMUL_BIAS] = OPTIONAL(COLUMNS),
               EPILOGUE_INPUTS(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
    .has_epilogue = true,
};

static const uint32_t *column_offsets(MemoryPool *pool, const Layout *layout)
{
    if (!layout->packed)
        return NULL;
    uint32_t *offsets = pool_alloc(pool, layout->columns, sizeof *offsets);
    for (size_t column = 0; column < layout->columns; column++)
        offsets[column] = (uint32_t)layout_at(layout, 0, column);
    return offsets;
}

static Value *emit_backward_data(Graph *graph, const Node *matmul)
{
    Value *kernel = matmul->in[MATMUL_KERNEL], *dy = node_dy(matmul);
    const Layout *layout = &kernel->layout;
    Node *node;
    if (matmul->split == BY_SAMPLES) {
        Value *transposed = emit_transposed_kernel(graph, kernel, 1, layout->packed);
        node = graph_node(graph, &op_matmul_by_transposed, BY_SAMPLES, NULL,
                          VALUES([MATMUL_X] = dy, [MATMUL_KERNEL] = transposed));
    } else {
        node = graph_node(graph, &op_matmul_backward_data, BY_FEATURES,
                          column_offsets(graph->pool, layout),
                          VALUES([MATMUL_DX_DY] = dy, [MATMUL_DX_KERNEL] = kernel));
        node->scratch = (layout->rows + layout->columns) * TRANSPOSED_ROWS;
    }
    node->flops = matmul->flops;
    return node_batch_output(graph, node, matmul->in[MATMUL_X]->shape);
}

static Value *emit_backward_weights(Graph *graph, const Node *matmul)
{
    Value *x = matmul->in[MATMUL_X], *kernel = matmul->in[MATMUL_KERNEL];
    Split split = cost_matmul_gradient_split(graph, x, &kernel->layout, matmul->split);
    Node *node = graph_node(graph, &op_matmul_backward_weights, split, NULL,
                            VALUES([MATMUL_DW_X] = x, [MATMUL_DW_DY] = node_dy(matmul)));
    node->flops = matmul->flops;
    return node_gradient_sum(graph, node, kernel->shape, kernel->layout, x->layout.rows);
}

static void backward(Graph *graph, const Node *node)
{
    graph_add_gradient(graph, node->in[MATMUL_X], emit_backward_data(graph, node));
    graph_add_gradient(graph, node->in[MATMUL_KERNEL], emit_backward_weights(graph, node));
    graph_add_gradient(graph, node->in[MATMUL_BIAS],
                       emit_column_sum(graph, node->split, node_dy(node)));
}

const Op op_matmul = {
    .name = "matmul",
    .run = forward,
    .backward = backward,
    .inputs = {[MATMUL_X] = REQUIRED(WHOLE),
               [MATMUL_KERNEL] = REQUIRED(COLUMNS),
               [MATMUL_BIAS] = OPTIONAL(COLUMNS),
               EPILOGUE_INPUTS(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
    .takes_relu = true,
    .has_epilogue = true,
    .projects = true,
};

Value *emit_matmul(Graph *graph, Value *x, Value *kernel, Value *bias)
{
    const Layout *layout = &kernel->layout;
    Node *node = graph_node(graph, &op_matmul, cost_matmul_split(graph, x, layout), NULL,
                            VALUES([MATMUL_X] = x, [MATMUL_KERNEL] = kernel, [MATMUL_BIAS] = bias));
    node->flops = 2.0 * graph->batch_size * x->layout.rows * layout->rows * layout->columns;
    return node_batch_output(graph, node, shape_with_last(x->shape, layout->columns));
}
