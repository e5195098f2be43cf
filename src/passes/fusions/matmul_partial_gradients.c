/* dx = dy W' needs every column of W. But reading the other shards' columns would pull them out of
 * the caches in which they are about to be updated. While the batch is small it is cheaper for each
 * shard to multiply by its own columns only, and for the shards to add up those terms. */
#include "graph/cost.h"
#include "ops/dense/matmul.h"
#include "passes/fusion.h"

/* This shard's term of dx', [inputs, batch]. */
static void partial_gradient(const Task *task)
{
    const Layout *kernel = &task->node->in[MATMUL_DX_KERNEL]->layout;
    Matrix dy = task_in(task, MATMUL_DX_DY), dx_t = task_out(task, OP_OUTPUT);
    dx_t.columns = dy.rows;
    size_t first = dy.columns ? task_columns(task, kernel->columns).first : 0;
    matmul_transposed_dx(task, dx_t, dy, layout_at(kernel, 0, first), task->scratch);
}

static void sum_partial_gradients(const Task *task)
{
    const Value *terms = task->node->in[OP_INPUT];
    Matrix dx = task_out(task, OP_OUTPUT);
    Matrix dx_t = {.data = task->scratch,
                   .rows = dx.columns,
                   .columns = dx.rows,
                   .stride = terms->layout.stride};
    size_t first = task_columns(task, terms->layout.rows).first;
    task_sum_shards(task, dx_t, terms, first * dx_t.stride);
    task->kernels->transpose(dx, dx_t);
}

static const Op op_partial_gradient = {
    .name = "matmul_input_gradient_part",
    .run = partial_gradient,
    .inputs = {[MATMUL_DX_DY] = REQUIRED(COLUMNS), [MATMUL_DX_KERNEL] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(OWN_COPY)},
};

static const Op op_sum_partial_gradients = {
    .name = "matmul_input_gradient_sum",
    .run = sum_partial_gradients,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(COLUMNS)},
};

static void apply(Graph *graph, Node *node)
{
    Value *dy = node->in[MATMUL_DX_DY], *kernel = node->in[MATMUL_DX_KERNEL];
    const Layout *layout = &kernel->layout;
    if (!cost_favors_partial_gradients(graph, layout))
        return;
    size_t batch = round_up(graph->batch_size, PANEL);
    Node *partial =
        graph_node(graph, &op_partial_gradient, BY_FEATURES, node->params, VALUES(dy, kernel));
    partial->scratch = layout->columns * batch;
    partial->flops = node->flops;
    Value *terms = node_shards_output(graph, partial, SHAPE(layout->rows, batch));

    node_rewrite(graph, node, &op_sum_partial_gradients, NULL, VALUES(terms));
    node->scratch = layout->rows * batch;
    node->flops = 0;
}

const Fusion fuse_matmul_partial_gradients = {
    .name = "matmul_partial_gradients", .op = &op_matmul_backward_data, .apply = apply};
