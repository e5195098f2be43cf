/* Builds an ONNX model (operator set 17), a layer at a time. The pool owns everything.
 *
 * Keras keeps channels last, and ONNX's convolutions want them first. A value remembers which it
 * is, and is transposed only when a layer asks for the other order, so a chain of convolutions,
 * activations and pools is transposed once at each end.
 */
#pragma once

#include "layers/layer.h"

enum { ONNX_FLOAT = 1, ONNX_INT64 = 7 }; /* the format's element types */

struct OnnxValue {
    const char *name;
    size_t rank;         /* of one sample */
    bool channels_first; /* the sample's last axis has been moved to its front */
    OnnxValue *twin;     /* the same in the other order, once that has been asked for */
};

typedef struct OnnxValues {
    OnnxValue *const *items;
    size_t count;
} OnnxValues;

typedef struct Integers {
    const int64_t *items;
    size_t count;
} Integers;

#define INTEGERS(...) ((Integers){(int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__}))})

/* For a layer's `onnx` function. */

/* Adds a node with one output, in the order of its first input. A later one may be null. */
OnnxValue *onnx_node(Onnx *onnx, const char *op_type, OnnxValues inputs);
#define ONNX_OP(onnx, op_type, ...) \
    onnx_node(                      \
        onnx, op_type,              \
        (OnnxValues){(OnnxValue *[]){__VA_ARGS__}, COUNT_OF(((OnnxValue *[]){__VA_ARGS__}))})

/* Each gives the latest node an attribute. */
void onnx_set_float(Onnx *onnx, const char *name, double number);
void onnx_set_int(Onnx *onnx, const char *name, int64_t integer);
void onnx_set_ints(Onnx *onnx, const char *name, Integers integers);
void onnx_set_text(Onnx *onnx, const char *name, const char *text);

/* Constants, which are copied. */
OnnxValue *onnx_scalar(Onnx *onnx, double number);
OnnxValue *onnx_floats(Onnx *onnx, Shape shape, const float *numbers);
OnnxValue *onnx_integers(Onnx *onnx, Integers integers);

/* One of the current layer's weights; null if it has none in that role. */
OnnxValue *onnx_weight(Onnx *onnx, const char *role);

/* The same, but for a missing one a tensor of `shape` that is `fill` throughout. */
OnnxValue *onnx_weight_or(Onnx *onnx, const char *role, Shape shape, float fill);

/* A weight of shape [height, width, a, b] as [b, a, height, width], which is what both Conv and
 * ConvTranspose make of Keras's kernels. */
OnnxValue *onnx_image_kernel(Onnx *onnx, const char *role);

OnnxValue *onnx_channels_first(Onnx *onnx, OnnxValue *x);
OnnxValue *onnx_channels_last(Onnx *onnx, OnnxValue *x);

/* `x` in the order that `other` has. */
OnnxValue *onnx_like(Onnx *onnx, OnnxValue *x, const OnnxValue *other);

/* ONNX's number, in x's present order, for axis `axis` of a sample as Keras has it. */
int64_t onnx_axis(const OnnxValue *x, size_t axis);

/* Each sample's elements, in Keras's order, in another shape. */
OnnxValue *onnx_reshape(Onnx *onnx, OnnxValue *x, Shape shape);

/* The `onnx` function of a layer that does nothing at inference. */
OnnxValue *onnx_identity(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs);

/* For whoever walks the model. */

/* No name that the builder makes up is that of one of `layers`, which must outlive it. */
Onnx *onnx_new(MemoryPool *pool, const char *name, Layer *const *layers, size_t layer_count);

/* Adds a layer, or an input of the model, whose batch axis is free. */
OnnxValue *onnx_add_layer(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs);

/* Makes a layer's result an output, under the layer's name. */
void onnx_add_output(Onnx *onnx, const Layer *layer, OnnxValue *result);

/* The content of the file. Fails past the format's limit of 2 GB. */
bool onnx_finish(Onnx *onnx, Bytes *file, Error *error);
