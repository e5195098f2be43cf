/* Looking up rows of a table. */
#pragma once

#include "graph/graph.h"

/* `indices` is a batch of whole numbers, as floats, below the rows of `table` [rows, width]. The
 * result has their shape and then `width`. */
Value *emit_embedding(Graph *graph, Value *indices, Value *table);

/* A batch of indices that count 0, 1, 2, ... along the last axis of `shape`. */
Value *emit_positions(Graph *graph, Shape shape);
