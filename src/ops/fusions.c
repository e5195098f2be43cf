#include "ops/fusions.h"

#include "ops/activation.h"
#include "ops/copy.h"
#include "ops/keep_zeros.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/unfold.h"
#include "ops/update.h"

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
