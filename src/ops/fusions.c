#include "ops/fusions.h"

#include "ops/activation.h"
#include "ops/pool.h"
#include "ops/update.h"

const Fusion *const fusions[] = {
    &fuse_relu,
    &fuse_before_unpool,
    &fuse_pooled_convolution,
    &fuse_sparse_gradients,
    &fuse_matmul_update,
    NULL,
};
