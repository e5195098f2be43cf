#include "graph/batch_sum.h"

#include "graph/task.h"

static void add(const Task *task)
{
    task->kernels->add(task_flat_out(task, 0), task_flat_in(task, 0), task_flat_in(task, 1));
}

static void derive_add(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0], dy);
    graph_add_gradient(graph, node->in[1], dy);
}

const Op op_add = {.name = "add", .run = add, .derive = derive_add};

static void sum_shards(const Task *task)
{
    const Value *parts = task->node->in[0], *total = task->node->out[0];
    Span own = layout_share(&total->layout, task->shard, task->shards);
    Matrix out = {total->data + own.first, 1, own.count, 0};
    task_sum_shards(task, out, parts, own.first);
}

const Op op_sum_shards = {.name = "sum_shards", .run = sum_shards};
