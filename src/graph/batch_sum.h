/* Sums over the samples of a batch, which shards and ranks each make a term of. */
#pragma once

#include "graph/graph.h"

/* Gives `node` an output that is a sum over the samples, to which the op adds if Task.accumulate is
 * set. Returns the sum over the whole batch, which may take a further node. */
Value *node_batch_sum(Graph *graph, Node *node, Shape shape, Layout layout);

/* The same for a sum that the op builds by adding to it for each of `rows` rows of every sample, as
 * a gemm does for a kernel's gradient. A float that has grown large rounds such small terms all one
 * way. So if they are many the node is a `long_sum`: the plan has each tile start from zero, and
 * adds up the tiles itself. */
Value *node_gradient_sum(Graph *graph, Node *node, Shape shape, Layout layout, size_t rows);

/* For passes: the sum over the whole batch that `node` has a part in, as its OP_OUTPUT. */
Value *batch_sum_total(const Graph *graph, const Node *node);

/* STORAGE_SHARDS to STORAGE_ONCE. */
extern const Op op_sum_shards;
