#include "graph/edit.h"

#include <string.h>

Node *graph_find_reader(const Graph *graph, const Value *value, const Op *op, size_t index)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if ((!op || node->op == op) && index < node->in_count && node->in[index] == value)
            return node;
    }
    return NULL;
}

static size_t times_read(const Node *node, const Value *value)
{
    size_t times = 0;
    for (size_t i = 0; i < node->in_count; i++)
        times += node->in[i] == value;
    return times;
}

bool node_reads(const Node *node, const Value *value)
{
    return times_read(node, value) > 0;
}

Node *graph_first_reader(const Graph *graph, const Value *value)
{
    for (size_t n = 0; n < graph->node_count; n++)
        if (node_reads(graph->nodes[n], value))
            return graph->nodes[n];
    return NULL;
}

size_t graph_readers(const Graph *graph, const Value *value)
{
    size_t readers = value->kept;
    for (size_t n = 0; n < graph->node_count; n++)
        readers += times_read(graph->nodes[n], value);
    return readers;
}

bool graph_rewrites(const Graph *graph, const Value *value)
{
    for (size_t n = 0; n < graph->node_count; n++)
        for (size_t i = 0; i < graph->nodes[n]->out_count; i++)
            if (graph->nodes[n]->out[i] == value && graph->nodes[n] != value->producer)
                return true;
    return false;
}

static void change_producer(Value *value, Node *node)
{
    Node *former = value->producer;
    for (size_t i = 0; i < former->out_count; i++)
        if (former->out[i] == value)
            former->out[i] = NULL;
    value->producer = node;
}

void node_adopt(Node *node, Value *value)
{
    change_producer(value, node);
    node_writes(node, value);
}

void node_replace_output(Node *node, Value *value)
{
    change_producer(value, node);
    node->out[OP_OUTPUT] = value;
}

Node **graph_list_nodes(const Graph *graph)
{
    return pool_copy(graph->pool, graph->nodes, graph->node_count * sizeof *graph->nodes);
}

void graph_insert_before(Graph *graph, const Node *node)
{
    graph->cursor = node;
    graph->layer = node->layer;
    graph->phase = node->phase;
}

static bool is_live(const Node *node, const bool *needed)
{
    for (size_t i = 0; i < node->out_count; i++) {
        const Value *out = node->out[i];
        if (out && (out->kept || out->weight || needed[out->id]))
            return true;
    }
    return false;
}

void graph_prune(Graph *graph)
{
    bool *needed = pool_alloc(graph->pool, graph->value_count, sizeof *needed);
    size_t first_live = graph->node_count; /* live nodes gather at the end of the list */
    for (size_t n = graph->node_count; n-- > 0;) {
        Node *node = graph->nodes[n];
        if (!is_live(node, needed))
            continue;
        graph->nodes[--first_live] = node;
        for (size_t i = 0; i < node->in_count; i++)
            if (node->in[i])
                needed[node->in[i]->id] = true;
    }
    graph->node_count -= first_live;
    memmove(graph->nodes, graph->nodes + first_live, graph->node_count * sizeof *graph->nodes);
}
