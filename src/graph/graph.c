#include "graph/graph.h"

#include <assert.h>
#include <string.h>

void node_rewrite(Graph *graph, Node *node, const Op *op, const void *params, Values inputs)
{
    Value **in = pool_alloc(graph->pool, size_max(inputs.count, OP_MAX_OPERANDS), sizeof *in);
    for (size_t i = 0; i < inputs.count; i++)
        in[i] = inputs.items[i];
    node->op = op;
    node->params = params;
    node->in = in;
    node->in_count = inputs.count;
}

static size_t position_of(const Graph *graph, const Node *node)
{
    size_t n = graph->node_count - 1;
    while (n && graph->nodes[n] != node)
        n--;
    return n;
}

bool node_precedes(const Graph *graph, const Node *node, const Node *other)
{
    return position_of(graph, node) < position_of(graph, other);
}

void node_move_before(Graph *graph, const Node *node, const Node *other)
{
    size_t from = position_of(graph, node), to = position_of(graph, other);
    if (from <= to)
        return;
    Node *moving = graph->nodes[from];
    memmove(graph->nodes + to + 1, graph->nodes + to, (from - to) * sizeof *graph->nodes);
    graph->nodes[to] = moving;
}

Node *graph_node(Graph *graph, const Op *op, Split split, const void *params, Values inputs)
{
    Node *node = POOL_NEW(graph->pool, Node);
    *node = (Node){.split = split, .layer = graph->layer, .phase = graph->phase};
    node_rewrite(graph, node, op, params, inputs);
    POOL_PUSH(graph->pool, graph->nodes, graph->node_count, node);
    if (graph->cursor)
        node_move_before(graph, node, graph->cursor);
    return node;
}

static Value *new_value(Graph *graph, Storage storage, Shape shape, Layout layout)
{
    Value *value = POOL_NEW(graph->pool, Value);
    value->id = graph->value_count;
    value->storage = storage;
    value->shape = shape;
    value->layout = layout;
    POOL_PUSH(graph->pool, graph->values, graph->value_count, value);
    return value;
}

void node_writes(Node *node, Value *value)
{
    assert(node->out_count < OP_MAX_OPERANDS);
    node->out[node->out_count++] = value;
}

static bool passes_gradient(const Node *node)
{
    if (!node->op->backward)
        return false;
    for (size_t i = 0; i < node->in_count; i++)
        if (node->in[i] && node->in[i]->wants_gradient)
            return true;
    return false;
}

Value *node_output(Graph *graph, Node *node, Storage storage, Shape shape, Layout layout)
{
    Value *value = new_value(graph, storage, shape, layout);
    value->dtype = node->op->outputs[node->out_count].dtype;
    value->producer = node;
    value->wants_gradient = value->dtype == DTYPE_F32 && passes_gradient(node);
    node_writes(node, value);
    return value;
}

Value *node_batch_output(Graph *graph, Node *node, Shape shape)
{
    return node_output(graph, node, STORAGE_BATCH, shape, layout_sample(shape));
}

Value *node_vector_output(Graph *graph, Node *node, size_t length)
{
    return node_output(graph, node, STORAGE_ONCE, SHAPE(length), layout_plain(SHAPE(length)));
}

Value *node_shards_output(Graph *graph, Node *node, Shape shape)
{
    return node_output(graph, node, STORAGE_SHARDS, shape, layout_plain(shape));
}

Value *graph_elementwise(Graph *graph, const Op *op, const void *params, Values inputs)
{
    const Value *first = inputs.items[0];
    Node *node = graph_node(graph, op, value_split(first), params, inputs);
    return node_batch_output(graph, node, first->shape);
}

Value *graph_weight(Graph *graph, Weight *weight)
{
    if (!weight)
        return NULL;
    if (!graph->weights[weight->index]) {
        Value *value = new_value(graph, STORAGE_WEIGHT, weight->shape, weight->layout);
        value->weight = weight;
        value->wants_gradient = graph->training && weight->trainable;
        graph->weights[weight->index] = value;
    }
    return graph->weights[weight->index];
}

Split value_split(const Value *value)
{
    return value->producer ? value->producer->split : BY_FEATURES;
}

Value *value_base(Value *value)
{
    while (value->producer && op_is_view(value->producer->op))
        value = value->producer->in[OP_INPUT];
    return value;
}
