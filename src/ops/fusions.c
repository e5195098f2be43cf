#include "ops/fusions.h"

#include "ops/activation.h"
#include "ops/update.h"

const Fusion *const fusions[] = {
    &fuse_relu,
    &fuse_matmul_update,
    NULL,
};
