#include "ops/pool/pooling.h"

#include "graph/task.h"

static Node *emit_pool(Graph *graph, const Op *op, Pooling pooling, Value *x)
{
    Node *node = graph_node(graph, op, BY_SAMPLES, pool_copy(graph->pool, &pooling, sizeof pooling),
                            VALUES(x));
    node_batch_output(graph, node, SHAPE(pooling.down.out, pooling.across.out, pooling.channels));
    return node;
}

static void max_pool(const Task *task)
{
    Matrix x = task_flat_in(task, 0), y = task_flat_out(task, 0);
    Matrix winners = task->node->out_count > 1 ? task_flat_out(task, 1) : (Matrix){0};
    for (size_t i = 0; i < x.rows; i++)
        task->kernels->max_pool(task->node->params, matrix_row(y, i),
                                winners.data ? (uint32_t *)matrix_row(winners, i) : NULL,
                                matrix_row(x, i));
}

static void max_unpool(const Task *task)
{
    Matrix dy = task_flat_in(task, 0), winners = task_flat_in(task, 1), dx = task_flat_out(task, 0);
    for (size_t i = 0; i < dx.rows; i++)
        task->kernels->max_unpool(task->node->params, matrix_row(dx, i),
                                  (const uint32_t *)matrix_row(winners, i), matrix_row(dy, i));
}

static void derive_max(Graph *graph, const Node *node, Value *dy)
{
    Node *back =
        graph_node(graph, &op_max_unpool, BY_SAMPLES, node->params, VALUES(dy, node->out[1]));
    graph_add_gradient(graph, node->in[0], node_batch_output(graph, back, node->in[0]->shape));
}

const Op op_max_pool = {.name = "max_pool", .run = max_pool, .derive = derive_max};
const Op op_max_unpool = {.name = "max_pool_gradient", .run = max_unpool};

Value *emit_max_pool(Graph *graph, Pooling pooling, Value *x)
{
    Node *node = emit_pool(graph, &op_max_pool, pooling, x);
    if (x->wants_gradient)
        node_batch_output(graph, node, node->out[0]->shape);
    return node->out[0];
}

/* Adds to `to` each window's share of `from`: from the image to the pooled one, or `back`. */
static void spread_windows(const Task *task, float *to, const float *from, bool back)
{
    const Pooling *p = task->node->params;
    for (size_t place = 0; place < p->down.out * p->across.out; place++) {
        size_t row = place / p->across.out, column = place % p->across.out;
        size_t top = window_first(p->down, row), height = window_end(p->down, row) - top;
        size_t left = window_first(p->across, column), width = window_end(p->across, column) - left;
        ScaledRow share = {0, 1 / (float)(height * width)};
        size_t pooled = place * p->channels;
        for (size_t i = top; i < top + height; i++) {
            size_t pixels = (i * p->across.in + left) * p->channels;
            Matrix out = {to + (back ? pixels : pooled), width, p->channels,
                          back ? p->channels : 0};
            task->kernels->add_scaled_rows(out, from + (back ? pooled : pixels),
                                           back ? 0 : p->channels, &share, 1);
        }
    }
}

static void average(const Task *task, bool back)
{
    Matrix from = task_flat_in(task, 0), to = task_flat_out(task, 0);
    for (size_t i = 0; i < to.rows; i++) {
        memset(matrix_row(to, i), 0, to.columns * sizeof *to.data);
        spread_windows(task, matrix_row(to, i), matrix_row(from, i), back);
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

static const Op op_average_unpool = {.name = "average_pool_gradient", .run = average_unpool};

static void derive_average(Graph *graph, const Node *node, Value *dy)
{
    Node *back = graph_node(graph, &op_average_unpool, BY_SAMPLES, node->params, VALUES(dy));
    graph_add_gradient(graph, node->in[0], node_batch_output(graph, back, node->in[0]->shape));
}

static const Op op_average_pool = {
    .name = "average_pool", .run = average_pool, .derive = derive_average};

Value *emit_average_pool(Graph *graph, Pooling pooling, Value *x)
{
    return emit_pool(graph, &op_average_pool, pooling, x)->out[0];
}
