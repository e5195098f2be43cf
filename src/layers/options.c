#include "layers/options.h"

const char *const activation_names[] = {
    [ACTIVATION_LINEAR] = "linear",
    [ACTIVATION_RELU] = "relu",
    [ACTIVATION_SIGMOID] = "sigmoid",
    [ACTIVATION_TANH] = "tanh",
    [ACTIVATION_SOFTMAX] = "softmax",
    [ACTIVATION_ELU] = "elu",
    [ACTIVATION_GELU] = "gelu",
    [ACTIVATION_SWISH] = "swish",
    [ACTIVATION_SILU] = "silu",
    [ACTIVATION_SELU] = "selu",
    [ACTIVATION_SOFTPLUS] = "softplus",
    [ACTIVATION_RELU6] = "relu6",
    [ACTIVATION_HARD_SIGMOID] = "hard_sigmoid",
    [ACTIVATION_HARD_SWISH] = "hard_swish",
    [ACTIVATION_HARD_SILU] = "hard_silu",
    NULL,
};

const char *const interpolation_names[] = {
    [INTERPOLATION_NEAREST] = "nearest", [INTERPOLATION_BILINEAR] = "bilinear", NULL};

LayerRng layer_rng(const char *name, long seed)
{
    return (LayerRng){.stream = name, .has_seed = seed != FIELD_NO_INT, .seed = (uint64_t)seed};
}
