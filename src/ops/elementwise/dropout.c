#include "ops/elementwise/dropout.h"

#include "graph/autodiff.h"

DropoutMask dropout_mask(const Dropout *dropout)
{
    return (DropoutMask){.threshold = (uint32_t)ldexp(dropout->rate, 32),
                         .scale = (float)(1 / (1 - dropout->rate))};
}

/* With no input, puts out the mask itself. */
static void forward(const Task *task)
{
    const Dropout *dropout = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    Span columns = task_columns(task, shape_size(task->node->out[OP_OUTPUT]->shape));
    DropoutMask mask = dropout_mask(dropout);
    mask.first = (uint32_t)columns.first;
    for (size_t i = 0; i < y.rows; i++) {
        mask.key = layer_rng_key(&dropout->rng, task, i);
        task->kernels->dropout(matrix_row(y, i), x.data ? matrix_row(x, i) : NULL, y.columns, mask);
    }
}

/* Drawing the mask again costs less than keeping it. */
static void backward(Graph *graph, const Node *node)
{
    const Dropout *dropout = node->params;
    graph_add_gradient(graph, node->in[OP_INPUT], emit_dropout(graph, *dropout, node_dy(node)));
}

static const Op op_dropout = {
    .name = "dropout",
    .run = forward,
    .backward = backward,
    .inputs = {OPTIONAL(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

Value *emit_dropout(Graph *graph, Dropout dropout, Value *x)
{
    const Dropout *params = pool_copy(graph->pool, &dropout, sizeof dropout);
    return graph_elementwise(graph, &op_dropout, params, VALUES(x));
}

Value *emit_dropout_mask(Graph *graph, Dropout dropout, Shape shape)
{
    const Dropout *params = pool_copy(graph->pool, &dropout, sizeof dropout);
    Node *node = graph_node(graph, &op_dropout, BY_SAMPLES, params, NO_VALUES);
    return node_batch_output(graph, node, shape);
}
