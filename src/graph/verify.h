/* The rules that every pass must leave a graph in:
 *
 * - A node has the operands that its op lists, of the op's element types, and no others.
 * - Each operand's partition suits its storage and the node's split.
 * - A value is made before it is read, by one node, which is its producer. Weights, and values that
 *   a node also reads, may be written in place.
 * - Shards that split a node by samples write no value that they share.
 * - A view's samples lie where those of its input do.
 * - Params hold no node and no value, which would be an edge that no pass could see.
 */
#pragma once

#include "graph/graph.h"

/* A failure is a mistake in cnet, and names the node and the rule. */
bool graph_verify(const Graph *graph, Error *error);
