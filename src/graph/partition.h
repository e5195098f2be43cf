/* Which part of each operand the shards of a node touch. */
#pragma once

#include "graph/graph.h"

/* Each gives one name to partitions that coincide for this value, so two nodes touch the same
 * elements in every shard exactly if theirs are equal and not PARTITION_WHOLE. */
Partition node_input_partition(const Graph *graph, const Node *node, size_t index);
Partition node_output_partition(const Graph *graph, const Node *node, size_t index);
