#include "graph/work.h"

#include "graph/block.h"

double graph_flops(const Graph *graph)
{
    double flops = 0;
    for (size_t n = 0; n < graph->node_count; n++)
        flops += graph->nodes[n]->flops;
    return flops;
}

static size_t floats_of(const Graph *graph, const Value *value)
{
    if (!value)
        return 0;
    size_t tensors = 1;
    if (value->storage == STORAGE_BATCH)
        tensors = graph->batch_size;
    else if (value->storage == STORAGE_SHARDS)
        tensors = graph->shards;
    return size_mul(value->layout.size, tensors);
}

size_t node_largest_operand(const Graph *graph, const Node *node)
{
    if (op_is_view(node->op))
        return 0;
    size_t largest = 0;
    for (size_t i = 0; i < node->in_count; i++)
        largest = size_max(largest, floats_of(graph, node->in[i]));
    for (size_t i = 0; i < node->out_count; i++)
        largest = size_max(largest, floats_of(graph, node->out[i]));
    return largest;
}

static double first_share(const Graph *graph, size_t total, size_t grain)
{
    return (double)span_share(total, grain, 0, graph->shards).count / (double)total;
}

/* 0 if the operand is missing, or its partition does not tell. */
static double operand_share(const Graph *graph, const Operand *operand, const Value *value)
{
    if (!value)
        return 0;
    const Layout *layout = &value->layout;
    switch (operand->partition) {
    case PARTITION_COLUMNS:
        return first_share(graph, layout->columns, PANEL);
    case PARTITION_FLAT:
        return first_share(graph, shape_size(value->shape), PANEL);
    case PARTITION_STORAGE:
        return (double)layout_share(layout, 0, graph->shards).count / (double)layout->size;
    default:
        return 0;
    }
}

static double block_fraction(const Graph *graph, Product product)
{
    Block first = block_share(product.rows, product.grain, product.columns, 0, graph->shards);
    double down = (double)first.rows.count / (double)product.rows;
    return down * (double)first.columns.count / (double)product.columns;
}

double node_largest_share(const Graph *graph, const Node *node)
{
    if (node->split == UNSPLIT)
        return 1;
    if (node->split == BY_SAMPLES)
        return first_share(graph, graph->batch_size, 1);
    if (node->product.rows)
        return block_fraction(graph, node->product);

    double share = 0;
    for (size_t i = 0; i < node->out_count && share == 0; i++)
        share = operand_share(graph, &node->op->outputs[i], node->out[i]);
    for (size_t i = 0; i < node->in_count && share == 0; i++)
        share = operand_share(graph, op_input(node->op, i), node->in[i]);
    /* An op that divides its result by a rule of its own is taken to give out whole rows. */
    return share > 0 ? share : first_share(graph, node_first_output(node)->layout.rows, 1);
}
