/* The functions that a layer's `activation` can name. */
#pragma once

#include "graph/autodiff.h"

extern const char *const activation_names[];

#define ACTIVATION_FIELD(Struct)                                                            \
    {                                                                                       \
        FIELD(Struct, activation, CHOICE), .fallback = "null", .choices = activation_names, \
                                           .help = "the function applied to the result"     \
    }

Value *emit_activation(Graph *graph, Activation activation, Value *x);
OnnxValue *activation_to_onnx(Onnx *onnx, Activation activation, OnnxValue *x);

/* Writes the softmax of `z` to `out`, unless that is null, and returns log(sum(exp(z))). */
float softmax_row(float *out, const float *z, size_t count);

/* Moves a ReLU into the op before it, which applies it while the result is in registers. */
extern const Fusion fuse_relu;
