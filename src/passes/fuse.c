#include "passes/fuse.h"

#include "ops/dense/matmul.h"
#include "ops/elementwise/activation.h"
#include "ops/pool/pooling.h"
#include "ops/shape/reshape.h"
#include "ops/update/update.h"
#include "passes/fusions/bn_dense_gradient.h"
#include "passes/fusions/bn_sparse_input.h"

const Fusion *const fusions[] = {
    &fuse_feed,
    &fuse_relu,
    &fuse_before_unpool,
    &fuse_pooled_convolution,
    &fuse_sparse_gradients,
    &fuse_normalized_input,
    &fuse_local_units,
    &fuse_matmul_update,
    &fuse_keep_zeros,
    NULL,
};
