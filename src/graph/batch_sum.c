#include "graph/batch_sum.h"

#include "graph/edit.h"
#include "graph/task.h"

static void sum_shards(const Task *task)
{
    const Value *parts = task->node->in[OP_INPUT];
    Span own = task_storage(task, &parts->layout);
    task_sum_shards(task, task_out(task, OP_OUTPUT), parts, own.first);
}

const Op op_sum_shards = {
    .name = "sum_shards",
    .run = sum_shards,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(STORAGE)},
    .repeatable = true,
};

Value *node_batch_sum(Graph *graph, Node *node, Shape shape, Layout layout)
{
    if (node->split == BY_SAMPLES && graph->shards > 1) {
        Value *parts = node_output(graph, node, STORAGE_SHARDS, shape, layout);
        node = graph_node(graph, &op_sum_shards, BY_FEATURES, NULL, VALUES(parts));
    }
    Value *sum = node_output(graph, node, STORAGE_ONCE, shape, layout);
    sum->sums_batch = true;
    return sum;
}

Value *batch_sum_total(const Graph *graph, const Node *node)
{
    Value *sum = node->out[OP_OUTPUT];
    if (sum->storage != STORAGE_SHARDS)
        return sum;
    return graph_find_reader(graph, sum, &op_sum_shards, OP_INPUT)->out[OP_OUTPUT];
}

Value *node_gradient_sum(Graph *graph, Node *node, Shape shape, Layout layout, size_t rows)
{
    enum { MANY_ROWS = 1 << 16 };
    size_t own_rows = size_mul(rows, divide_up(graph->batch_size, graph->shards));
    node->long_sum = node->split == BY_SAMPLES && own_rows > MANY_ROWS;
    return node_batch_sum(graph, node, shape, layout);
}
