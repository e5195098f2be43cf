/* Finding one's way in a graph, and changing it: what passes are made of. */
#pragma once

#include "graph/graph.h"

/* The first node whose input `index` is `value`, and whose op is `op` unless that is null. */
Node *graph_find_reader(const Graph *graph, const Value *value, const Op *op, size_t index);

bool node_reads(const Node *node, const Value *value);

/* The first node that reads `value` as any of its inputs; null if none does. */
Node *graph_first_reader(const Graph *graph, const Value *value);

/* How many times nodes read `value`; being kept counts as once. */
size_t graph_readers(const Graph *graph, const Value *value);

/* Whether a node other than its producer writes `value`, as a sum across ranks is written. */
bool graph_rewrites(const Graph *graph, const Value *value);

/* Makes `value` the next output of `node`. Its old producer no longer writes it. */
void node_adopt(Node *node, Value *value);

/* The same, in place of the node's OP_OUTPUT. */
void node_replace_output(Node *node, Value *value);

/* A copy of the list of nodes, to walk while the graph changes. The graph's pool owns it. */
Node **graph_list_nodes(const Graph *graph);

/* New nodes go just before `node`, and belong to its layer and its phase. */
void graph_insert_before(Graph *graph, const Node *node);

/* Drops the nodes on which no kept value and no weight depends. */
void graph_prune(Graph *graph);
