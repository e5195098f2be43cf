#include "ops/copy.h"

#include "graph/task.h"

enum { PREFETCH_BYTES = 1024 };

static void feed(const Task *task)
{
    const Batch *batch = &task->step->batch;
    size_t column = *(const size_t *)task->node->params;
    Dtype dtype = batch->columns[column].dtype;
    Block out = task_flat_out(task, 0);
    size_t bytes = out.columns * dtype_size(dtype);
    for (size_t i = 0; i < out.rows; i++) {
        /* Shuffled samples lie anywhere in memory, so ask for them all before waiting for one. */
        const char *sample = batch_sample(batch, column, task->samples.first + i);
        for (size_t at = 0; at < size_min(bytes, PREFETCH_BYTES); at += CACHE_LINE)
            __builtin_prefetch(sample + at);
    }
    for (size_t i = 0; i < out.rows; i++) {
        const void *sample = batch_sample(batch, column, task->samples.first + i);
        if (dtype == DTYPE_U8)
            task->kernels->widen(block_row(out, i), sample, out.columns);
        else
            memcpy(block_row(out, i), sample, bytes);
    }
}

static const Op op_feed = {.name = "feed", .run = feed};

Value *emit_feed(Graph *graph, size_t column, Shape shape)
{
    const size_t *params = pool_copy(graph->pool, &column, sizeof column);
    return node_batch_output(graph, graph_node(graph, &op_feed, BY_SAMPLES, params, NO_VALUES),
                             shape);
}

static void reshape(const Task *task)
{
    Block x = task_flat_in(task, 0), out = task_flat_out(task, 0);
    for (size_t i = 0; i < out.rows; i++)
        memcpy(block_row(out, i), block_row(x, i), out.columns * sizeof *out.data);
}

static void derive_reshape(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0], emit_reshape(graph, dy, node->in[0]->shape));
}

static const Op op_reshape = {.name = "reshape", .run = reshape, .derive = derive_reshape};

Value *emit_reshape(Graph *graph, Value *x, Shape shape)
{
    if (shape_equal(x->shape, shape) && !x->logits)
        return x;
    return node_batch_output(graph, graph_node(graph, &op_reshape, BY_SAMPLES, NULL, VALUES(x)),
                             shape);
}

typedef struct Line {
    float scale, offset;
} Line;

static void rescale(const Task *task)
{
    const Line *line = task->node->params;
    task->kernels->rescale(task_flat_out(task, 0), task_flat_in(task, 0), line->scale,
                           line->offset);
}

static void derive_rescale(Graph *graph, const Node *node, Value *dy)
{
    const Line *line = node->params;
    graph_add_gradient(graph, node->in[0], emit_rescale(graph, dy, line->scale, 0));
}

static const Op op_rescale = {.name = "rescale", .run = rescale, .derive = derive_rescale};

Value *emit_rescale(Graph *graph, Value *x, float scale, float offset)
{
    const Line *line = pool_copy(graph->pool, &(Line){scale, offset}, sizeof *line);
    return graph_elementwise(graph, &op_rescale, line, VALUES(x));
}
