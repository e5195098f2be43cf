#include "graph/autodiff.h"

#include "graph/task.h"

static void add(const Task *task)
{
    task->kernels->add(task_flat_out(task, OP_OUTPUT), task_flat_in(task, BINARY_A),
                       task_flat_in(task, BINARY_B));
}

static void add_backward(Graph *graph, const Node *node)
{
    graph_add_gradient(graph, node->in[BINARY_A], node_dy(node));
    graph_add_gradient(graph, node->in[BINARY_B], node_dy(node));
}

const Op op_add = {
    .name = "add",
    .run = add,
    .backward = add_backward,
    .inputs = {[BINARY_A] = REQUIRED(FLAT), [BINARY_B] = REQUIRED(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

Value *emit_add(Graph *graph, Value *a, Value *b)
{
    return graph_elementwise(graph, &op_add, NULL, VALUES(a, b));
}

/* Two gradients of a weight are laid out as it is, so their memory is added as it lies. */
static void add_weight_gradients(const Task *task)
{
    task->kernels->add(task_out(task, OP_OUTPUT), task_in(task, BINARY_A), task_in(task, BINARY_B));
}

static const Op op_add_weight_gradients = {
    .name = "add_gradients",
    .run = add_weight_gradients,
    .inputs = {[BINARY_A] = REQUIRED(STORAGE), [BINARY_B] = REQUIRED(STORAGE)},
    .outputs = {REQUIRED(STORAGE)},
};

void graph_add_gradient(Graph *graph, Value *value, Value *gradient)
{
    if (!value || !value->wants_gradient)
        return;
    if (!value->gradient) {
        value->gradient = gradient;
    } else if (value->storage == STORAGE_BATCH) {
        value->gradient = emit_add(graph, gradient, value->gradient);
    } else {
        Node *node = graph_node(graph, &op_add_weight_gradients, BY_FEATURES, NULL,
                                VALUES(gradient, value->gradient));
        value->gradient = node_output(graph, node, STORAGE_ONCE, gradient->shape, gradient->layout);
    }
}

Node *emit_input_gradient(Graph *graph, const Node *forward, const Op *op, Values inputs)
{
    Value *x = forward->in[OP_INPUT];
    Node *node = graph_node(graph, op, forward->split, forward->params, inputs);
    graph_add_gradient(graph, x, node_batch_output(graph, node, x->shape));
    return node;
}

static bool has_gradient(const Node *node)
{
    for (size_t i = 0; i < node->out_count; i++)
        if (node->out[i] && node->out[i]->gradient)
            return true;
    return false;
}

void graph_differentiate(Graph *graph)
{
    graph->phase = PHASE_BACKWARD;
    for (size_t n = graph->node_count; n-- > 0;) {
        const Node *node = graph->nodes[n];
        graph->layer = node->layer;
        if (node->op->backward && has_gradient(node))
            node->op->backward(graph, node);
    }
}
