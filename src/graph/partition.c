#include "graph/partition.h"

static Partition partition_of(const Graph *graph, const Node *node, const Operand *operand,
                              const Value *value)
{
    if (value->storage == STORAGE_COPIES)
        return PARTITION_OWN_COPY;
    if (node->split == UNSPLIT)
        return PARTITION_WHOLE;

    /* A shard comes back to anything but a batch for each of its tiles, so nothing else may use
     * such a value within the stage. */
    if (node->split == BY_SAMPLES)
        return value->storage == STORAGE_BATCH ? PARTITION_SAMPLES : PARTITION_WHOLE;

    if (operand->partition == PARTITION_FLAT && value->layout.rows == 1)
        return PARTITION_COLUMNS;
    if (operand->partition == PARTITION_STORAGE &&
        layout_shares_columns(&value->layout, graph->shards))
        return PARTITION_COLUMNS;
    return operand->partition;
}

Partition node_input_partition(const Graph *graph, const Node *node, size_t index)
{
    return partition_of(graph, node, op_input(node->op, index), node->in[index]);
}

Partition node_output_partition(const Graph *graph, const Node *node, size_t index)
{
    return partition_of(graph, node, &node->op->outputs[index], node->out[index]);
}
