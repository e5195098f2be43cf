/* How much work a node is, and how evenly its shards divide it. These are for reports: no choice in
 * a plan depends on them. */
#pragma once

#include "graph/graph.h"

/* The floats of its largest operand, for a full batch: the measure of an op that has no product. */
size_t node_largest_operand(const Graph *graph, const Node *node);

/* The fraction of it that the first shard does, and no shard does more: from 1 / shards to 1. */
double node_largest_share(const Graph *graph, const Node *node);
