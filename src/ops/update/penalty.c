#include "ops/update/penalty.h"

#include "graph/edit.h"
#include "graph/task.h"

static void penalty_sums(const Task *task)
{
    const Kernels *kernels = task->kernels;
    const Weight *weight = task->node->in[OP_INPUT]->weight;
    Matrix own = task_in(task, OP_INPUT);
    float *sums = task_out(task, OP_OUTPUT).data;
    sums[PENALTY_SQUARES] = weight->l2 != 0 ? kernels->dot(own.data, own.data, own.columns) : 0;
    sums[PENALTY_MAGNITUDES] = weight->l1 != 0 ? kernels->sum_magnitudes(own.data, own.columns) : 0;
}

static const Op op_penalty_sums = {
    .name = "penalty",
    .run = penalty_sums,
    .inputs = {REQUIRED(STORAGE)},
    .outputs = {REQUIRED(OWN_COPY)},
};

Value *emit_penalty_sums(Graph *graph, Value *weight)
{
    const Node *made = graph_find_reader(graph, weight, &op_penalty_sums, OP_INPUT);
    if (made)
        return made->out[OP_OUTPUT];
    Node *node = graph_node(graph, &op_penalty_sums, BY_FEATURES, NULL, VALUES(weight));
    return node_shards_output(graph, node, SHAPE(PENALTY_SUM_COUNT));
}

static void zero_gradient(const Task *task)
{
    Matrix own = task_out(task, OP_OUTPUT);
    memset(own.data, 0, own.columns * sizeof(float));
}

static const Op op_zero_gradient = {
    .name = "zero_gradient",
    .run = zero_gradient,
    .outputs = {REQUIRED(STORAGE)},
};

void emit_zero_gradient(Graph *graph, Value *weight)
{
    graph->layer = weight->weight->layer;
    Node *node = graph_node(graph, &op_zero_gradient, BY_FEATURES, NULL, NO_VALUES);
    weight->gradient = node_output(graph, node, STORAGE_ONCE, weight->shape, weight->layout);
}
