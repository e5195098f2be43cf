/* Masks: batches of 1 and 0 that say which positions count. No gradient flows into one. */
#pragma once

#include "graph/graph.h"

/* A mask of `shape`, which is x's own or x's without its last axis. It is 0 where all that x has
 * at a position equals `padding`. */
Value *emit_mask(Graph *graph, Value *x, float padding, Shape shape);

/* x, with zeros at the positions that do not count. */
Value *emit_apply_mask(Graph *graph, Value *x, Value *mask);

/* How many positions count in the whole batch, on all ranks: one number. */
Value *emit_mask_count(Graph *graph, Value *mask);
