#include "passes/repeat.h"

#include "graph/cost.h"

/* What the later nodes do with a value. */
typedef struct ValueDemand {
    bool by_all;   /* every shard reads all of it */
    bool one_copy; /* someone needs it to have just one */
} ValueDemand;

/* An op asks task.h for any operand that it takes in parts, and is then given its shard's copy. */
static void note_demands(const Node *node, ValueDemand *demands)
{
    for (size_t i = 0; i < node->in_count; i++) {
        if (!node->in[i])
            continue;
        ValueDemand *demand = &demands[node->in[i]->id];
        demand->by_all |= node->split != BY_FEATURES;
        demand->one_copy |= op_input(node->op, i)->partition == PARTITION_WHOLE;
    }
}

static bool is_worth_repeating(const Node *node, const ValueDemand *demands)
{
    bool wanted = false;
    for (size_t i = 0; i < node->out_count; i++) {
        const Value *out = node->out[i];
        if (out->kept || demands[out->id].one_copy)
            return false;
        wanted |= demands[out->id].by_all;
    }
    return wanted;
}

void graph_repeat_small_nodes(Graph *graph)
{
    if (!cost_favors_repetition(graph))
        return;
    ValueDemand *demands = pool_alloc(graph->pool, graph->value_count, sizeof *demands);
    for (size_t n = graph->node_count; n-- > 0;) {
        Node *node = graph->nodes[n];
        if (node->op->repeatable && is_worth_repeating(node, demands)) {
            node->split = UNSPLIT;
            for (size_t i = 0; i < node->out_count; i++)
                node->out[i]->storage = STORAGE_COPIES;
        }
        note_demands(node, demands);
    }
}
