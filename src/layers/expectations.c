#include "layers/expectations.h"

const ActivationTraits activation_traits[] = {
    [ACTIVATION_LINEAR] = {.range = {-INFINITY, INFINITY}},
    [ACTIVATION_RELU] = {.range = {0, INFINITY}},
    [ACTIVATION_SIGMOID] = {.range = {0, 1}, .takes_logits = true},
    [ACTIVATION_TANH] = {.range = {-1, 1}},
    [ACTIVATION_SOFTMAX] = {.range = {0, 1}, .takes_logits = true, .sums_to_one = true},
    [ACTIVATION_ELU] = {.range = {-1, INFINITY}},
    [ACTIVATION_GELU] = {.range = {-0.17, INFINITY}},
    [ACTIVATION_SWISH] = {.range = {-0.28, INFINITY}},
    [ACTIVATION_SILU] = {.range = {-0.28, INFINITY}},
    [ACTIVATION_SELU] = {.range = {-1.76, INFINITY}},
    [ACTIVATION_SOFTPLUS] = {.range = {0, INFINITY}},
    [ACTIVATION_RELU6] = {.range = {0, 6}},
    [ACTIVATION_HARD_SIGMOID] = {.range = {0, 1}},
    [ACTIVATION_HARD_SWISH] = {.range = {-0.375, INFINITY}},
    [ACTIVATION_HARD_SILU] = {.range = {-0.375, INFINITY}},
};
