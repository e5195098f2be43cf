/* Sums over the samples of a batch, which shards and ranks each make a term of. */
#pragma once

#include "graph/graph.h"

/* Gives `node` an output that is a sum over the samples, to which the op adds if Task.accumulate is
 * set. Returns the sum over the whole batch, which may take a further node. */
Value *node_batch_sum(Graph *graph, Node *node, Shape shape, Layout layout);

/* STORAGE_SHARDS to STORAGE_ONCE. */
extern const Op op_sum_shards;
