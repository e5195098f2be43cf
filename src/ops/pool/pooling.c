#include "ops/pool/pooling.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

static Node *pooling_node(Graph *graph, const Op *op, Pooling pooling, Value *x)
{
    const Pooling *params = pool_copy(graph->pool, &pooling, sizeof pooling);
    Node *node = graph_node(graph, op, BY_SAMPLES, params, VALUES(x));
    node_batch_output(graph, node, SHAPE(pooling.down.out, pooling.across.out, pooling.channels));
    return node;
}

static void max_pool(const Task *task)
{
    const Value *winners = task->node->out[MAX_POOL_WINNERS];
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, MAX_POOL_Y);
    for (size_t i = 0; i < x.rows; i++)
        task->kernels->max_pool(task->node->params, matrix_row(y, i),
                                winners ? task_indices(task, winners, i) : NULL, matrix_row(x, i));
}

static void max_unpool(const Task *task)
{
    const Value *winners = task->node->in[MAX_UNPOOL_WINNERS];
    Matrix dy = task_flat_in(task, MAX_UNPOOL_DY), dx = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < dx.rows; i++)
        task->kernels->max_unpool(task->node->params, matrix_row(dx, i),
                                  task_indices(task, winners, i), matrix_row(dy, i));
}

const Op op_max_unpool = {
    .name = "max_pool_gradient",
    .run = max_unpool,
    .inputs = {[MAX_UNPOOL_DY] = REQUIRED(SAMPLES),
               [MAX_UNPOOL_WINNERS] = {.partition = PARTITION_SAMPLES, .dtype = DTYPE_U32}},
    .outputs = {REQUIRED(SAMPLES)},
};

static void max_pool_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_max_unpool,
                        VALUES(node_dy(node), node->out[MAX_POOL_WINNERS]));
}

const Op op_max_pool = {
    .name = "max_pool",
    .run = max_pool,
    .backward = max_pool_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {[MAX_POOL_Y] = REQUIRED(SAMPLES),
                [MAX_POOL_WINNERS] = {.partition = PARTITION_SAMPLES,
                                      .dtype = DTYPE_U32,
                                      .optional = true}},
};

Value *emit_max_pool(Graph *graph, Pooling pooling, Value *x)
{
    Node *node = pooling_node(graph, &op_max_pool, pooling, x);
    Value *y = node->out[MAX_POOL_Y];
    if (x->wants_gradient)
        node_batch_output(graph, node, y->shape);
    return y;
}

/* Adds to `to` each window's share of `from`. Forward, that goes from the image to the pooled one.
 * Backward, it goes from the pooled gradient to the image's. */
static void add_window_shares(const Task *task, float *to, const float *from, bool backward)
{
    const Pooling *pooling = task->node->params;
    WindowAxis down = pooling->down, across = pooling->across;
    size_t channels = pooling->channels;
    for (size_t place = 0; place < down.out * across.out; place++) {
        size_t row = place / across.out, column = place % across.out;
        size_t top = window_first(down, row), height = window_end(down, row) - top;
        size_t left = window_first(across, column), width = window_end(across, column) - left;
        ScaledRow share = {.factor = 1 / (float)(height * width)};
        size_t pooled = place * channels;
        for (size_t i = top; i < top + height; i++) {
            size_t pixels = (i * across.in + left) * channels;
            if (backward)
                task->kernels->add_scaled_rows(matrix_dense(to + pixels, width, channels),
                                               from + pooled, 0, &share, 1);
            else
                task->kernels->add_scaled_rows(matrix_broadcast(to + pooled, width, channels),
                                               from + pixels, channels, &share, 1);
        }
    }
}

static void average(const Task *task, bool backward)
{
    Matrix from = task_flat_in(task, OP_INPUT), to = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < to.rows; i++) {
        memset(matrix_row(to, i), 0, to.columns * sizeof *to.data);
        add_window_shares(task, matrix_row(to, i), matrix_row(from, i), backward);
    }
}

static void average_pool(const Task *task)
{
    average(task, false);
}

static void average_unpool(const Task *task)
{
    average(task, true);
}

static const Op op_average_unpool = {
    .name = "average_pool_gradient",
    .run = average_unpool,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void average_pool_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_average_unpool, VALUES(node_dy(node)));
}

static const Op op_average_pool = {
    .name = "average_pool",
    .run = average_pool,
    .backward = average_pool_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_average_pool(Graph *graph, Pooling pooling, Value *x)
{
    return pooling_node(graph, &op_average_pool, pooling, x)->out[OP_OUTPUT];
}
