/* How much work a graph or a node is, and how evenly the shards divide it. */
#pragma once

#include "graph/graph.h"

/* Those of its matrix products, for a full batch. */
double graph_flops(const Graph *graph);

/* The rest is for reports: no choice in a plan depends on it. */

/* The floats of its largest operand, for a full batch: the measure of an op that has no product. */
size_t node_largest_operand(const Graph *graph, const Node *node);

/* The fraction of it that the first shard does, and no shard does more: from 1 / shards to 1. */
double node_largest_share(const Graph *graph, const Node *node);
