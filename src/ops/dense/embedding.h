/* Looking up rows of a table. */
#pragma once

#include "graph/graph.h"

/* `indices` is a batch of whole numbers, as floats, below the rows of `table` [rows, width]. The
 * result has their shape and then `width`. */
Value *emit_embedding(Graph *graph, Value *indices, Value *table);

/* A batch of indices that count 0, 1, 2, ... along the last axis of `shape`. */
Value *emit_positions(Graph *graph, Shape shape);

/* For fusions. The second op makes the table's gradient from dy and the indices. */
enum { EMBEDDING_INDICES, EMBEDDING_TABLE };
extern const Op op_embedding, op_embedding_backward;

/* How many of `count` indices, from the first on, are equal. */
size_t embedding_run_length(const float *indices, size_t count);

/* Adds to `sum`, one row, the dy of the run of equal indices that begins at a sample's step. `dy`
 * and `indices` have a row for each sample. */
void embedding_add_run(const Kernels *kernels, Matrix sum, Matrix dy, Matrix indices, size_t sample,
                       size_t step);
