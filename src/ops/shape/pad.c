#include "ops/shape/pad.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

/* The rows of the inner image, in floats from the start of the outer one. */
typedef struct InsetRows {
    size_t count, length, first, stride;
    size_t end; /* of the outer image */
} InsetRows;

static InsetRows rows_of(const Inset *inset)
{
    Shape inner = shape_as_image(inset->inner), outer = shape_as_image(inset->outer);
    size_t channels = outer.dims[2], stride = outer.dims[1] * channels;
    return (InsetRows){.count = inner.dims[0],
                       .length = inner.dims[1] * channels,
                       .first = inset->top * stride + inset->left * channels,
                       .stride = stride,
                       .end = outer.dims[0] * stride};
}

void inset_pad(const Inset *inset, float *outer, const float *inner)
{
    InsetRows rows = rows_of(inset);
    size_t written = 0;
    for (size_t i = 0; i < rows.count; i++) {
        size_t start = rows.first + i * rows.stride;
        memset(outer + written, 0, (start - written) * sizeof *outer);
        memcpy(outer + start, inner + i * rows.length, rows.length * sizeof *outer);
        written = start + rows.length;
    }
    memset(outer + written, 0, (rows.end - written) * sizeof *outer);
}

void inset_crop(const Inset *inset, float *inner, const float *outer)
{
    InsetRows rows = rows_of(inset);
    for (size_t i = 0; i < rows.count; i++)
        memcpy(inner + i * rows.length, outer + rows.first + i * rows.stride,
               rows.length * sizeof *inner);
}

static void pad(const Task *task)
{
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        inset_pad(task->node->params, matrix_row(y, i), matrix_row(x, i));
}

static void crop(const Task *task)
{
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        inset_crop(task->node->params, matrix_row(y, i), matrix_row(x, i));
}

static void backward(Graph *graph, const Node *node)
{
    const Op *inverse = node->op == &op_pad ? &op_crop : &op_pad;
    emit_input_gradient(graph, node, inverse, VALUES(node_dy(node)));
}

const Op op_pad = {
    .name = "pad",
    .run = pad,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

const Op op_crop = {
    .name = "crop",
    .run = crop,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static Value *emit(Graph *graph, const Op *op, Inset inset, Value *x, Shape shape)
{
    const Inset *params = pool_copy(graph->pool, &inset, sizeof inset);
    return node_batch_output(graph, graph_node(graph, op, BY_SAMPLES, params, VALUES(x)), shape);
}

Value *emit_pad(Graph *graph, Inset inset, Value *inner)
{
    return emit(graph, &op_pad, inset, inner, inset.outer);
}

Value *emit_crop(Graph *graph, Inset inset, Value *outer)
{
    return emit(graph, &op_crop, inset, outer, inset.inner);
}
