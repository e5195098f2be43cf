/* y = x W + b over the last axis, and its gradients dx = dy W' and dW = x' dy, where ' transposes.
 */
#pragma once

#include "graph/block.h"

/* x is a batch [..., in], the kernel [in, out] and the bias [out] or null. */
Value *emit_matmul(Graph *graph, Value *x, Value *kernel, Value *bias);

/* The rest is for fusions and for other ops that are gemms. */

enum { MATMUL_X, MATMUL_KERNEL, MATMUL_BIAS };
extern const Op op_matmul;

enum { MATMUL_DW_X, MATMUL_DW_DY };
extern const Op op_matmul_backward_weights;

enum { MATMUL_DX_DY, MATMUL_DX_KERNEL };
extern const Op op_matmul_backward_data; /* split by features */

/* The same result, from the inputs of op_matmul: dy, and a transposed kernel. */
extern const Op op_matmul_by_transposed;

/* For a node with op_matmul_backward_data's inputs and params: dx_t = W dy', where W is the part of
 * the kernel that starts at `corner` and has dx_t's rows and dy's columns. `spare` takes dy', in
 * whole panels. */
void matmul_transposed_dx(const Task *task, Matrix dx_t, Matrix dy, size_t corner, float *spare);

/* Points a gemm's B at some columns of a matrix of weights, and sets its width. */
void gemm_read_weights(Gemm *gemm, const Value *weights, Span columns);

/* Points a gemm's C at a part of such a matrix's gradient, a sum over the batch, and sets its size.
 */
void gemm_write_gradient(Gemm *gemm, const Task *task, const Value *gradient, Block part);
