/* A kernel [rows, columns] turned so that a product can read it from the other side. Its rows are
 * cut into runs of equal length, and each is transposed: [runs, columns, run]. */
#pragma once

#include "graph/graph.h"

/* Each run is packed if `packed`, and plain otherwise. */
Value *emit_flipped_kernel(Graph *graph, Value *kernel, size_t runs, bool packed);

/* The layout of one run. They lie one after another. */
Layout flipped_run(const Value *flipped);

/* (a flipped gradient in plain runs) -> the gradient as a packed kernel */
extern const Op op_unflip;
