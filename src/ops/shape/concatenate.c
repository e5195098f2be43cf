#include "ops/shape/concatenate.h"

#include "graph/autodiff.h"
#include "graph/task.h"

/* A joined sample is seen as a matrix with a row for each position on the axes before the joined
 * one. An input is then a run of columns. */
typedef struct ConcatPart {
    size_t rows, first_column;
} ConcatPart;

/* Copies one input's part of each sample, into the joined sample or out of it. */
static void copy_part(const Task *task, ConcatPart part, Matrix joined, Matrix input, bool joining)
{
    size_t width = input.columns / part.rows;
    for (size_t i = 0; i < joined.rows; i++) {
        Matrix alone = matrix_dense(matrix_row(input, i), part.rows, width);
        Matrix within = {.data = matrix_row(joined, i) + part.first_column,
                         .rows = part.rows,
                         .columns = width,
                         .stride = joined.columns / part.rows};
        if (joining)
            task->kernels->rescale(within, alone, 1, 0);
        else
            task->kernels->rescale(alone, within, 1, 0);
    }
}

static void concatenate(const Task *task)
{
    const ConcatPart *parts = task->node->params;
    for (size_t i = 0; i < task->node->in_count; i++)
        copy_part(task, parts[i], task_flat_out(task, OP_OUTPUT), task_flat_in(task, i), true);
}

static void slice(const Task *task)
{
    const ConcatPart *part = task->node->params;
    copy_part(task, *part, task_flat_in(task, OP_INPUT), task_flat_out(task, OP_OUTPUT), false);
}

static const Op op_slice = {
    .name = "slice",
    .run = slice,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void backward(Graph *graph, const Node *node)
{
    const ConcatPart *parts = node->params;
    for (size_t i = 0; i < node->in_count; i++) {
        Node *part = graph_node(graph, &op_slice, BY_SAMPLES, &parts[i], VALUES(node_dy(node)));
        graph_add_gradient(graph, node->in[i], node_batch_output(graph, part, node->in[i]->shape));
    }
}

static const Op op_concatenate = {
    .name = "concatenate",
    .run = concatenate,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .variadic = true,
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_concatenate(Graph *graph, Values inputs, size_t axis)
{
    Shape shape = inputs.items[0]->shape, before = shape;
    before.rank = axis;
    shape.dims[axis] = 0;
    size_t rows = shape_size(before), column = 0;
    ConcatPart *parts = pool_alloc(graph->pool, inputs.count, sizeof *parts);
    for (size_t i = 0; i < inputs.count; i++) {
        parts[i] = (ConcatPart){.rows = rows, .first_column = column};
        column += shape_size(inputs.items[i]->shape) / rows;
        shape.dims[axis] += inputs.items[i]->shape.dims[axis];
    }
    Node *node = graph_node(graph, &op_concatenate, BY_SAMPLES, parts, inputs);
    return node_batch_output(graph, node, shape);
}
