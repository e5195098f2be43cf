/* A kernel [rows, columns] transposed, so that a backward gemm can read it as its B. The rows are
 * cut into runs of equal length, and each run is transposed by itself: [runs, columns, run]. A
 * Dense kernel is one run; a convolution's has one for each row of a patch. */
#pragma once

#include "graph/graph.h"

/* Each run is packed if `packed`, and plain otherwise. */
Value *emit_transposed_kernel(Graph *graph, Value *kernel, size_t runs, bool packed);

/* The layout of one run. They lie one after another. */
Layout transposed_run_layout(const Value *transposed);

/* The way back, for a gradient: from plain runs to a packed kernel. */
extern const Op op_untranspose_kernel;

/* Writes x' to `out`, with its rows padded to whole panels, and returns it. */
Matrix transpose_into(const Kernels *kernels, float *out, Matrix x);
