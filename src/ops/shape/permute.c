#include "ops/shape/permute.h"

#include "graph/autodiff.h"
#include "graph/task.h"

typedef struct PermuteParams {
    Permutation inverse;
    Shape shape;              /* of the result */
    size_t strides[MAX_RANK]; /* in x, of a step along each of the result's axes */
} PermuteParams;

/* Writes the result in order from one axis on, and returns how far it came. */
static float *gather(const PermuteParams *params, size_t axis, float *y, const float *x)
{
    size_t extent = params->shape.dims[axis], stride = params->strides[axis];
    if (axis + 1 < params->shape.rank) {
        for (size_t i = 0; i < extent; i++)
            y = gather(params, axis + 1, y, x + i * stride);
        return y;
    }
    for (size_t i = 0; i < extent; i++)
        y[i] = x[i * stride];
    return y + extent;
}

static void permute(const Task *task)
{
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        gather(task->node->params, 0, matrix_row(y, i), matrix_row(x, i));
}

static void backward(Graph *graph, const Node *node)
{
    const PermuteParams *params = node->params;
    Value *dx = emit_permute(graph, node_dy(node), params->inverse);
    graph_add_gradient(graph, node->in[OP_INPUT], dx);
}

static const Op op_permute = {
    .name = "permute",
    .run = permute,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Shape shape_permuted(Shape shape, Permutation permutation)
{
    Shape permuted = {.rank = shape.rank};
    for (size_t axis = 0; axis < shape.rank; axis++)
        permuted.dims[axis] = shape.dims[permutation.sources[axis]];
    return permuted;
}

Value *emit_permute(Graph *graph, Value *x, Permutation permutation)
{
    PermuteParams *params = POOL_NEW(graph->pool, PermuteParams);
    params->shape = shape_permuted(x->shape, permutation);
    for (size_t axis = 0; axis < x->shape.rank; axis++)
        params->inverse.sources[permutation.sources[axis]] = axis;
    size_t stride = 1;
    for (size_t source = x->shape.rank; source-- > 0;) {
        params->strides[params->inverse.sources[source]] = stride;
        stride *= x->shape.dims[source];
    }
    Node *node = graph_node(graph, &op_permute, BY_SAMPLES, params, VALUES(x));
    return node_batch_output(graph, node, params->shape);
}
