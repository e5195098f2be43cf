#include "graph/graph.h"

#include "graph/batch_sum.h"

void node_rewrite(Graph *graph, Node *node, const Op *op, const void *params, Values inputs)
{
    node->op = op;
    node->params = params;
    node->in = pool_copy(graph->pool, inputs.items, inputs.count * sizeof *inputs.items);
    node->in_count = inputs.count;
}

static size_t position_of(const Graph *graph, const Node *node)
{
    size_t n = graph->node_count - 1;
    while (n && graph->nodes[n] != node)
        n--;
    return n;
}

void node_move_before(Graph *graph, const Node *node, const Node *other)
{
    for (size_t n = position_of(graph, node), goal = position_of(graph, other); n > goal; n--) {
        Node *moving = graph->nodes[n];
        graph->nodes[n] = graph->nodes[n - 1];
        graph->nodes[n - 1] = moving;
    }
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
    *value =
        (Value){.id = graph->value_count, .storage = storage, .shape = shape, .layout = layout};
    POOL_PUSH(graph->pool, graph->values, graph->value_count, value);
    return value;
}

void node_writes(Graph *graph, Node *node, Value *weight)
{
    POOL_PUSH(graph->pool, node->out, node->out_count, weight);
}

Value *node_output(Graph *graph, Node *node, Storage storage, Shape shape, Layout layout)
{
    Value *value = new_value(graph, storage, shape, layout);
    value->producer = node;
    for (size_t i = 0; node->op->derive && i < node->in_count; i++)
        value->wants_gradient |= node->in[i] && node->in[i]->wants_gradient;
    node_writes(graph, node, value);
    return value;
}

Value *node_batch_output(Graph *graph, Node *node, Shape shape)
{
    return node_output(graph, node, STORAGE_BATCH, shape, layout_sample(shape));
}

Value *node_batch_sum(Graph *graph, Node *node, Shape shape, Layout layout)
{
    if (node->split == BY_SAMPLES && graph->shards > 1) {
        Value *parts = node_output(graph, node, STORAGE_SHARDS, shape, layout);
        node = graph_node(graph, &op_sum_shards, BY_FEATURES, NULL, VALUES(parts));
    }
    Value *sum = node_output(graph, node, STORAGE_ONCE, shape, layout);
    sum->sums_batch = true;
    return sum;
}

Split value_split(const Value *value)
{
    return value->producer ? value->producer->split : BY_FEATURES;
}

Value *graph_elementwise(Graph *graph, const Op *op, const void *params, Values inputs)
{
    const Value *first = inputs.items[0];
    Node *node = graph_node(graph, op, value_split(first), params, inputs);
    return node_batch_output(graph, node, first->shape);
}

Value *graph_weight(Graph *graph, const char *role)
{
    Weight *weight = layer_weight(graph->layer, role);
    if (!weight)
        return NULL;
    Value **value = &graph->weights[weight->index];
    if (!*value) {
        *value = new_value(graph, STORAGE_WEIGHT, weight->shape, weight->layout);
        (*value)->weight = weight;
        (*value)->wants_gradient = graph->training && weight->trainable;
    }
    return *value;
}

Value *graph_add(Graph *graph, Value *a, Value *b)
{
    return graph_elementwise(graph, &op_add, NULL, VALUES(a, b));
}

void graph_add_gradient(Graph *graph, Value *value, Value *gradient)
{
    if (value && value->wants_gradient)
        value->gradient = value->gradient ? graph_add(graph, gradient, value->gradient) : gradient;
}

Node *graph_find_reader(const Graph *graph, const Value *value, const Op *op, size_t index)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if ((!op || node->op == op) && index < node->in_count && node->in[index] == value)
            return node;
    }
    return NULL;
}

size_t graph_readers(const Graph *graph, const Value *value)
{
    size_t readers = value->kept;
    for (size_t n = 0; n < graph->node_count; n++)
        for (size_t i = 0; i < graph->nodes[n]->in_count; i++)
            readers += graph->nodes[n]->in[i] == value;
    return readers;
}
