#include "ops/feed.h"

#include <string.h>

#include "graph/task.h"

enum { PREFETCH_BYTES = 1024 }; /* of each sample; from there the hardware takes over */

static void feed(const Task *task)
{
    const Batch *batch = &task->step->batch;
    const FeedParams *params = task->node->params;
    Dtype dtype = batch->columns[params->column].dtype;
    Matrix out = task_flat_out(task, OP_OUTPUT);
    Span own = task_columns(task, shape_size(task->node->out[OP_OUTPUT]->shape));
    size_t skip = own.first * dtype_size(dtype), bytes = own.count * dtype_size(dtype);

    /* Shuffled samples lie anywhere in memory, so ask for them all before waiting for one. */
    for (size_t i = 0; i < out.rows; i++) {
        const uint8_t *sample = batch_sample(batch, params->column, task->samples.first + i);
        for (size_t at = 0; at < size_min(bytes, PREFETCH_BYTES); at += CACHE_LINE)
            __builtin_prefetch(sample + skip + at);
    }
    for (size_t i = 0; i < out.rows; i++) {
        const uint8_t *sample = batch_sample(batch, params->column, task->samples.first + i);
        Matrix row = matrix_rows(out, i, 1);
        if (dtype == DTYPE_U8)
            task->kernels->u8_to_f32(row.data, sample + skip, row.columns);
        else
            memcpy(row.data, sample + skip, bytes);
        if (params->rescale)
            task->kernels->rescale(row, row, params->rescale->scale, params->rescale->offset);
    }
}

const Op op_feed = {.name = "feed", .run = feed, .outputs = {REQUIRED(FLAT)}};
const Op op_feed_rescale = {.name = "feed+rescale", .run = feed, .outputs = {REQUIRED(FLAT)}};

static Value *emit(Graph *graph, FeedParams params, Shape shape)
{
    const FeedParams *kept = pool_copy(graph->pool, &params, sizeof params);
    Node *node = graph_node(graph, &op_feed, BY_SAMPLES, kept, NO_VALUES);
    return node_batch_output(graph, node, shape);
}

Value *emit_feed(Graph *graph, size_t column, Shape shape)
{
    return emit(graph, (FeedParams){.column = column}, shape);
}

Value *emit_sparse_feed(Graph *graph, size_t column, Shape shape)
{
    return emit(graph, (FeedParams){.column = column, .is_sparse = true}, shape);
}
