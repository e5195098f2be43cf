#include "graph/autodiff.h"

void graph_differentiate(Graph *graph)
{
    graph->phase = PHASE_BACKWARD;
    for (size_t n = graph->node_count; n-- > 0;) {
        const Node *node = graph->nodes[n];
        graph->layer = node->layer;
        if (node->op->derive && node->out[0]->gradient)
            node->op->derive(graph, node, node->out[0]->gradient);
    }
}

static bool matters(const Node *node, const bool *needed)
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
    size_t first_kept = graph->node_count;
    for (size_t n = graph->node_count; n-- > 0;) {
        Node *node = graph->nodes[n];
        if (!matters(node, needed))
            continue;
        graph->nodes[--first_kept] = node;
        for (size_t i = 0; i < node->in_count; i++)
            if (node->in[i])
                needed[node->in[i]->id] = true;
    }
    graph->node_count -= first_kept;
    memmove(graph->nodes, graph->nodes + first_kept, graph->node_count * sizeof *graph->nodes);
}

void graph_fuse(Graph *graph, const Fusion *const *rules)
{
    for (; *rules; rules++) {
        size_t count = graph->node_count;
        Node **nodes = pool_copy(graph->pool, graph->nodes, count * sizeof *nodes);
        for (size_t n = 0; n < count; n++) {
            if (nodes[n]->op != (*rules)->op)
                continue;
            graph->cursor = nodes[n];
            graph->layer = nodes[n]->layer;
            graph->phase = nodes[n]->phase;
            (*rules)->apply(graph, nodes[n]);
        }
        graph->cursor = NULL;
        graph_prune(graph);
    }
}
