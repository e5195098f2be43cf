#include "ops/shape/reshape.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

static void copy(const Task *task)
{
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        memcpy(matrix_row(y, i), matrix_row(x, i), y.columns * sizeof *y.data);
}

static void backward(Graph *graph, const Node *node)
{
    Value *x = node->in[OP_INPUT];
    graph_add_gradient(graph, x, emit_reshape(graph, node_dy(node), x->shape));
}

static const Op op_view = {
    .name = "reshape",
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static const Op op_copy = {
    .name = "reshape",
    .run = copy,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_reshape(Graph *graph, Value *x, Shape shape)
{
    if (shape_equal(x->shape, shape) && !x->logits)
        return x;
    const Op *op = layout_sample(shape).size == x->layout.size ? &op_view : &op_copy;
    return node_batch_output(graph, graph_node(graph, op, BY_SAMPLES, NULL, VALUES(x)), shape);
}

bool op_is_reshape(const Op *op)
{
    return op == &op_view || op == &op_copy;
}
