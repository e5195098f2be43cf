/* The functions that a layer's `activation` can name. */
#pragma once

#include "graph/graph.h"

typedef enum Activation {
    ACTIVATION_LINEAR,
    ACTIVATION_RELU,
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_SOFTMAX,
    ACTIVATION_ELU,
    ACTIVATION_GELU,
    ACTIVATION_SWISH,
    ACTIVATION_SILU,
    ACTIVATION_SELU,
    ACTIVATION_SOFTPLUS,
    ACTIVATION_RELU6,
    ACTIVATION_HARD_SIGMOID,
    ACTIVATION_HARD_SWISH,
    ACTIVATION_HARD_SILU,
} Activation;

Value *emit_activation(Graph *graph, Activation activation, Value *x);

/* The probability that a logit stands for. */
float sigmoid(float logit);

/* What the kernels call it. It must not be softmax. */
ActivationFn activation_function(Activation activation);

/* For fusions. A gradient takes BACKWARD_DY and, as BACKWARD_SAVED, the ReLU's output. */
extern const Op op_relu, op_relu_gradient, op_relu6, op_relu6_gradient;

/* Whether emit_activation made it, as a softmax. */
bool value_is_softmax(const Value *value);
