#include "ops/elementwise/arithmetic.h"

#include "graph/autodiff.h"
#include "graph/task.h"

static void multiply(const Task *task)
{
    task->kernels->multiply(task_flat_out(task, OP_OUTPUT), task_flat_in(task, BINARY_A),
                            task_flat_in(task, BINARY_B));
}

static void multiply_backward(Graph *graph, const Node *node)
{
    Value *a = node->in[BINARY_A], *b = node->in[BINARY_B];
    graph_add_gradient(graph, a, emit_multiply(graph, node_dy(node), b));
    graph_add_gradient(graph, b, emit_multiply(graph, node_dy(node), a));
}

static const Op op_multiply = {
    .name = "multiply",
    .run = multiply,
    .backward = multiply_backward,
    .inputs = {[BINARY_A] = REQUIRED(FLAT), [BINARY_B] = REQUIRED(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

Value *emit_multiply(Graph *graph, Value *a, Value *b)
{
    return graph_elementwise(graph, &op_multiply, NULL, VALUES(a, b));
}

static void rescale(const Task *task)
{
    const Rescale *params = task->node->params;
    task->kernels->rescale(task_flat_out(task, OP_OUTPUT), task_flat_in(task, OP_INPUT),
                           params->scale, params->offset);
}

static void rescale_backward(Graph *graph, const Node *node)
{
    const Rescale *params = node->params;
    Value *dx = emit_rescale(graph, node_dy(node), params->scale, 0);
    graph_add_gradient(graph, node->in[OP_INPUT], dx);
}

const Op op_rescale = {
    .name = "rescale",
    .run = rescale,
    .backward = rescale_backward,
    .inputs = {REQUIRED(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

Value *emit_rescale(Graph *graph, Value *x, float scale, float offset)
{
    Rescale *params = POOL_NEW(graph->pool, Rescale);
    *params = (Rescale){.scale = scale, .offset = offset};
    return graph_elementwise(graph, &op_rescale, params, VALUES(x));
}

typedef struct ChannelRescale {
    const float *scales, *offsets;
} ChannelRescale;

static void rescale_channels(const Task *task)
{
    const ChannelRescale *params = task->node->params;
    Affine affine = {
        .x = {.block = task_in(task, OP_INPUT)}, .scale = params->scales, .shift = params->offsets};
    task->kernels->affine(task_out(task, OP_OUTPUT), &affine);
}

static void rescale_channels_backward(Graph *graph, const Node *node)
{
    const ChannelRescale *params = node->params;
    Value *dx = emit_rescale_channels(graph, node_dy(node), params->scales, NULL);
    graph_add_gradient(graph, node->in[OP_INPUT], dx);
}

static const Op op_rescale_channels = {
    .name = "rescale_channels",
    .run = rescale_channels,
    .backward = rescale_channels_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_rescale_channels(Graph *graph, Value *x, const float *scales, const float *offsets)
{
    ChannelRescale *params = POOL_NEW(graph->pool, ChannelRescale);
    *params = (ChannelRescale){.scales = scales, .offsets = offsets};
    Node *node = graph_node(graph, &op_rescale_channels, BY_SAMPLES, params, VALUES(x));
    return node_batch_output(graph, node, x->shape);
}
