/* A matmul whose X is a column of the batch with few nonzeros, such as a bag of words. It reads the
 * batch itself, and visits only the rows of the kernel that each sample names. */
#pragma once

#include "ops/feed.h"

/* Both take the FeedParams of the column, and otherwise the operands of op_matmul and of
 * op_matmul_backward_weights, without X. */
extern const Op op_sparse_matmul, op_sparse_matmul_backward_weights;
