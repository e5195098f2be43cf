#include "ops/dense/matmul.h"

#include "ops/dense/transpose.h"
#include "ops/norm/columns.h"

enum { CHUNK = 64 }; /* samples that the input gradient transposes at a time */

void gemm_read_weights(Gemm *product, const Task *task, const Value *matrix)
{
    const Layout *layout = &matrix->layout;
    Span own = task_columns(task, layout->columns);
    product->columns = own.count;
    product->b = matrix->data + (own.count ? layout_at(layout, 0, own.first) : 0);
    product->b_stride = layout->stride;
    product->b_panel = layout->panel;
    product->b_padded = layout->packed;
}

void gemm_write_gradient(Gemm *product, const Task *task, const Value *matrix)
{
    const Layout *layout = &matrix->layout;
    Span own = task_columns(task, layout->columns);
    float *data = value_copy(matrix, task->shard);
    product->rows = layout->rows;
    product->columns = own.count;
    product->c = data + (own.count ? layout_at(layout, 0, own.first) : 0);
    product->c_rows = (GemmAxis){.stride = layout->stride};
    product->c_panel = layout->panel;
    product->accumulate = task->accumulate;
    if (layout->packed && own.count % PANEL && !task->accumulate) /* padding must read as zero */
        memset(data + layout->size - layout->panel, 0, layout->panel * sizeof *data);
}

static void matmul(const Task *task)
{
    Matrix x = task_in(task, 0), y = task_out(task, 0);
    Gemm product = {.rows = x.rows,
                    .depth = x.columns,
                    .a = x.data,
                    .a_rows = {.stride = x.stride},
                    .a_depth = {.stride = 1},
                    .c = y.data,
                    .c_rows = {.stride = y.stride},
                    .c_panel = PANEL,
                    .bias = task_in(task, 2).data,
                    .relu = task->node->relu};
    gemm_read_weights(&product, task, task->node->in[1]);
    task->kernels->gemm(&product);
}

static void kernel_gradient(const Task *task)
{
    Matrix x = task_in(task, 0), dy = task_in(task, 1);
    Gemm product = {.depth = x.rows,
                    .a = x.data,
                    .a_rows = {.stride = 1},
                    .a_depth = {.stride = x.stride},
                    .b = dy.data,
                    .b_stride = dy.stride,
                    .b_panel = PANEL,
                    .b_padded = dy.stride % PANEL == 0};
    gemm_write_gradient(&product, task, task->node->out[0]);
    task->kernels->gemm(&product);
}

const Op op_matmul_kernel_gradient = {.name = "matmul_kernel_gradient",
                                      .run = kernel_gradient,
                                      .whole_in = OPERAND(0),
                                      .whole_out = OPERAND(0)};

/* dx' = W dy', where ' transposes: with the samples along the vectors, W is read as it lies. The
 * part of W that starts at `corner` has dx_t's rows and dy's columns. */
static void multiply_back(const Task *task, Matrix dx_t, Matrix dy, size_t corner, float *spare)
{
    const Value *kernel = task->node->in[1];
    Matrix dy_t = {spare, dy.columns, dy.rows, round_up(dy.rows, PANEL)};
    task->kernels->transpose(dy_t, dy);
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

static void input_gradient(const Task *task)
{
    const Layout *kernel = &task->node->in[1]->layout;
    Matrix dy = task_in(task, 0), dx = task_out(task, 0);
    size_t corner = task_columns(task, kernel->rows).first * kernel->stride;
    for (size_t row = 0; row < dy.rows && dx.columns; row += CHUNK) {
        size_t rows = size_min(CHUNK, dy.rows - row);
        Matrix dx_t = {task->scratch, dx.columns, rows, round_up(rows, PANEL)};
        multiply_back(task, dx_t, (Matrix){matrix_row(dy, row), rows, dy.columns, dy.stride},
                      corner, matrix_row(dx_t, dx_t.rows));
        task->kernels->transpose((Matrix){matrix_row(dx, row), rows, dx.columns, dx.stride}, dx_t);
    }
}

const Op op_matmul_input_gradient = {
    .name = "matmul_input_gradient", .run = input_gradient, .whole_in = ALL_OPERANDS};

/* The part of dx' that comes from this shard's own units. */
static void input_gradient_part(const Task *task)
{
    const Layout *kernel = &task->node->in[1]->layout;
    Matrix dy = task_in(task, 0), part = task_out(task, 0);
    part.columns = dy.rows;
    size_t first = dy.columns ? task_columns(task, kernel->columns).first : 0;
    multiply_back(task, part, dy, layout_at(kernel, 0, first), task->scratch);
}

static void input_gradient_sum(const Task *task)
{
    const Value *parts = task->node->in[0];
    Matrix dx = task_out(task, 0),
           dx_t = {task->scratch, dx.columns, dx.rows, parts->layout.stride};
    task_sum_shards(task, dx_t, parts, task_columns(task, parts->layout.rows).first * dx_t.stride);
    task->kernels->transpose(dx, dx_t);
}

static const Op op_input_gradient_part = {
    .name = "matmul_input_gradient_part", .run = input_gradient_part, .whole_in = OPERAND(1)};
static const Op op_input_gradient_sum = {.name = "matmul_input_gradient_sum",
                                         .run = input_gradient_sum};

/* Reading the other shards' weights would pull them out of the caches in which they are about to be
 * updated. While the batch is small, it is cheaper to pass each other parts of the result. */
static void keep_units_local(Graph *graph, Node *node)
{
    const Layout *kernel = &node->in[1]->layout;
    size_t batch = round_up(graph->batch_size, PANEL);
    if (graph->shards == 1 || batch * graph->shards > 2 * kernel->columns)
        return;
    Node *part = graph_node(graph, &op_input_gradient_part, BY_FEATURES, node->params,
                            VALUES(node->in[0], node->in[1]));
    part->scratch = kernel->columns * batch;
    part->flops = node->flops;
    Shape shape = SHAPE(kernel->rows, batch);
    node_rewrite(graph, node, &op_input_gradient_sum, NULL,
                 VALUES(node_output(graph, part, STORAGE_SHARDS, shape, layout_plain(shape))));
    node->scratch = kernel->rows * batch;
    node->flops = 0;
}

const Fusion fuse_local_units = {&op_matmul_input_gradient, keep_units_local};

/* Where each column begins in a packed matrix; null for a plain one. */
static const uint32_t *column_offsets(MemoryPool *pool, const Layout *layout)
{
    uint32_t *offsets = layout->packed ? pool_alloc(pool, layout->columns, sizeof *offsets) : NULL;
    for (size_t column = 0; offsets && column < layout->columns; column++)
        offsets[column] = (uint32_t)layout_at(layout, 0, column);
    return offsets;
}

static const Op op_flipped_matmul = {.name = "matmul_input_gradient", .run = matmul};

/* A tile may hold too few samples to fill a vector, so a node cut by samples multiplies by a
 * transposed copy of W instead. */
static Value *emit_input_gradient(Graph *graph, const Node *forward, Value *dy)
{
    Value *kernel = forward->in[1];
    const Layout *layout = &kernel->layout;
    Node *back;
    if (forward->split == BY_SAMPLES) {
        Value *flipped = emit_flipped_kernel(graph, kernel, 1, layout->packed);
        back = graph_node(graph, &op_flipped_matmul, BY_SAMPLES, NULL, VALUES(dy, flipped, NULL));
    } else {
        back = graph_node(graph, &op_matmul_input_gradient, BY_FEATURES,
                          column_offsets(graph->pool, layout), VALUES(dy, kernel));
        back->scratch = (layout->rows + layout->columns) * CHUNK;
    }
    back->flops = forward->flops;
    return node_batch_output(graph, back, forward->in[0]->shape);
}

/* Behind convolutions a tile holds only a few samples, and each tile would pass over the whole
 * gradient. The layer's own operands are then small enough to keep, and to multiply in one go. */
static Split choose_gradient_split(const Graph *graph, const Node *forward)
{
    const Layout *kernel = &forward->in[1]->layout;
    bool minor = size_mul(kernel->rows + kernel->columns, 16) < graph->activations;
    bool divisible = forward->in[0]->shape.rank == 1 && kernel->columns >= 2 * PANEL;
    return minor && divisible ? BY_FEATURES : forward->split;
}

static void derive_matmul(Graph *graph, const Node *node, Value *dy)
{
    Value *x = node->in[0], *kernel = node->in[1], *bias = node->in[2];
    const Layout *layout = &kernel->layout;

    graph_add_gradient(graph, x, emit_input_gradient(graph, node, dy));

    Node *outer = graph_node(graph, &op_matmul_kernel_gradient, choose_gradient_split(graph, node),
                             node, VALUES(x, dy));
    outer->flops = node->flops;
    graph_add_gradient(graph, kernel, node_batch_sum(graph, outer, kernel->shape, *layout));
    graph_add_gradient(graph, bias,
                       emit_column_sum(graph, node->split, (Term){dy, NULL}, (Term){0}));
}

const Op op_matmul = {.name = "matmul",
                      .run = matmul,
                      .derive = derive_matmul,
                      .whole_in = OPERAND(0) | OPERAND(1),
                      .takes_relu = true};

/* Something must move between cores. If shards own samples, it is the weights, their gradients and
 * the optimizer's slots; if they own units, it is the activations, which can then not be tiled.
 * Without updates the weights stay put in every cache, unless there are too few samples to share.
 */
static Split choose_split(const Graph *graph, const Value *x, const Layout *kernel)
{
    if (x->shape.rank != 1 || kernel->columns < 2 * PANEL)
        return BY_SAMPLES;
    if (!graph->training)
        return graph->batch_size < graph->shards ? BY_FEATURES : BY_SAMPLES;
    size_t activations = size_mul(graph->activations, graph->batch_size);
    return size_mul(kernel->size, 16) > activations ? BY_FEATURES : BY_SAMPLES;
}

Value *emit_matmul(Graph *graph, Value *x, Value *kernel, Value *bias)
{
    const Layout *layout = &kernel->layout;
    Node *node = graph_node(graph, &op_matmul, choose_split(graph, x, layout), NULL,
                            VALUES(x, kernel, bias));
    node->flops = 2.0 * graph->batch_size * x->layout.rows * layout->rows * layout->columns;
    return node_batch_output(graph, node, shape_with_last(x->shape, layout->columns));
}
