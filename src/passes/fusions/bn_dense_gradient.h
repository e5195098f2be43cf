/* A batch norm on a model's input needs the next layer's input gradient dY = D W' only for two sums
 * over the batch, from which gamma's and beta's gradients follow. With x the centered input, those
 * sums are also sums over the units, of things that the kernel's gradient needs anyway:
 *
 *   moments(k) = sum(dY(b, k) x(b, k)) = sum(W(k, j) H(k, j))     where H = x'D
 *   totals(k)  = sum(dY(b, k))         = sum(W(k, j) s(j))        where s sums D's columns
 *
 * So dY, a third of that layer's work, is never computed. See BnDenseGradient in kernels.h. H is
 * taken about a center that keeps the input's zeros (bn_sparse_input.h), and the sums corrected.
 *
 * This header is for matmul_update, which takes the op into its own.
 */
#pragma once

#include "graph/task.h"

enum { BN_DENSE_H, BN_DENSE_KERNEL, BN_DENSE_SUMS, BN_DENSE_SCALE, BN_DENSE_SHIFT };
enum { BN_DENSE_GRADIENT, BN_DENSE_MOMENTS, BN_DENSE_TOTALS };
extern const Op op_bn_dense_gradient;

/* A task's part of the operands of the same names. */
typedef struct BnDenseOperands {
    const Value *kernel;
    const float *sums, *scale, *shift;
    float *moments, *totals;
} BnDenseOperands;

/* Zeroes the task's moments and totals, and describes the work on all its columns. `spare` takes
 * the task's part of s, in whole panels. H and G are left for the caller to set. */
BnDenseGradient bn_dense_gradient_begin(const Task *task, BnDenseOperands operands, float *spare);

/* The same for some rows of some of the task's columns. */
BnDenseGradient bn_dense_gradient_part(const BnDenseGradient *all, Span rows, Span columns);
