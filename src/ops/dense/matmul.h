/* y = x W + b over the last axis, and its gradients. */
#pragma once

#include "graph/autodiff.h"
#include "graph/task.h"

/* `bias` may be null. */
Value *emit_matmul(Graph *graph, Value *x, Value *kernel, Value *bias);

/* (x, dy) -> the gradient of W. Its params are the forward node. */
extern const Op op_matmul; /* (x, kernel, bias) */
extern const Op op_matmul_kernel_gradient;

extern const Op op_matmul_input_gradient; /* (dy, W) */

/* Has each shard take the input's gradient through its own units only. */
extern const Fusion fuse_local_units;

/* Points a product's B at the task's columns of a matrix of weights, and sets its width. */
void gemm_read_weights(Gemm *product, const Task *task, const Value *matrix);

/* Points a product's C at the task's columns of such a matrix's gradient, a sum over the batch. */
void gemm_write_gradient(Gemm *product, const Task *task, const Value *matrix);
