#include "ops/elementwise/standardize.h"

#include "graph/task.h"

static void standardize(const Task *task)
{
    const Standardization *by = task->node->params;
    Matrix in = task_in(task, OP_INPUT), out = task_out(task, OP_OUTPUT);
    for (size_t row = 0; row < in.rows; row++)
        for (size_t i = 0; i < by->units; i++)
            matrix_row(out, row)[i] = (matrix_row(in, row)[i] - by->mean[i]) / by->deviation[i];
}

static void unstandardize(const Task *task)
{
    const Standardization *by = task->node->params;
    Matrix in = task_in(task, OP_INPUT), out = task_out(task, OP_OUTPUT);
    for (size_t row = 0; row < in.rows; row++)
        for (size_t i = 0; i < by->units; i++)
            matrix_row(out, row)[i] = matrix_row(in, row)[i] * by->deviation[i] + by->mean[i];
}

static const Op op_standardize = {
    .name = "standardize",
    .run = standardize,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static const Op op_unstandardize = {
    .name = "unstandardize",
    .run = unstandardize,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static Value *emit(Graph *graph, const Op *op, Value *x, const Standardization *standardization)
{
    if (!standardization)
        return x;
    Node *node = graph_node(graph, op, BY_SAMPLES, standardization, VALUES(x));
    return node_batch_output(graph, node, x->shape);
}

Value *emit_standardize(Graph *graph, Value *x, const Standardization *standardization)
{
    return emit(graph, &op_standardize, x, standardization);
}

Value *emit_unstandardize(Graph *graph, Value *x, const Standardization *standardization)
{
    return emit(graph, &op_unstandardize, x, standardization);
}
