/* A batch norm on a model's input needs the next layer's input gradient dY = D W' only for two sums
 * over the batch, from which gamma's and beta's gradients follow. With x the centered input, those
 * sums are also sums over the units, of things that the kernel's gradient needs anyway:
 *
 *   sum(dY(b, k) x(b, k)) = sum(W(k, j) H(k, j))     where H = x'D
 *   sum(dY(b, k))         = sum(W(k, j) s(j))        where s sums D's columns
 *
 * So dY, a third of that layer's work, is never computed. See BnDenseGradient in kernels.h.
 * H is taken about a center that keeps the input's zeros (keep_zeros.h), and the sums corrected.
 */
#pragma once

#include "graph/autodiff.h"
#include "graph/task.h"

extern const Fusion fuse_normalized_input;

/* (H, W, s, scale, shift) -> (the kernel's gradient, moments, totals) */
extern const Op op_unfold;
enum { UNFOLD_PRODUCT, UNFOLD_KERNEL, UNFOLD_MORE };

/* Of (s, scale, shift), those that each shard needs whole. */
#define UNFOLDING_WHOLE (OPERAND(1) | OPERAND(2))

/* Starts the task's sums, for a node that has (s, scale, shift) from input `in` on, and (moments,
 * totals) from output `out` on. `spare` takes the task's part of s, in whole panels. */
BnDenseGradient unfolding_begin(const Task *task, const Value *kernel, size_t in, size_t out,
                                float *spare);

/* Some rows of some of the task's columns. H and G are left for the caller to set. */
BnDenseGradient unfolding_part(const BnDenseGradient *all, Span rows, Span columns);
