/* For a layer's `onnx` function, besides formats/onnx/builder.h: its weights as constants, and the
 * forms that several layers share.
 *
 * The mask of input i is inputs[i]->mask: floats of 1 and 0 in Keras's order of axes, shaped as in
 * LayerCall, or null. Values made from an input do not have it. If Layer.masked is set, the result
 * gets the first input's mask, unless it comes from onnx_with_mask. */
#pragma once

#include "layers/layer.h"
#include "ops/image/warp.h"

/* Null if the layer has no weight in that role. */
OnnxValue *onnx_weight(Onnx *onnx, const Layer *layer, const char *role);

/* Its elements in `shape`, or if it is missing, `fill` throughout. */
OnnxValue *onnx_weight_or(Onnx *onnx, const Layer *layer, const char *role, Shape shape,
                          float fill);

/* The kernel [window..., a, b] as [b, a, window...], which is what both Conv and
 * ConvTranspose make of Keras's kernels. A depthwise one becomes [a * b, 1, window...]. */
OnnxValue *onnx_conv_kernel(Onnx *onnx, const Layer *layer, const char *role);

/* `y` with `mask`, which may be null. */
OnnxValue *onnx_with_mask(const Layer *layer, OnnxValue *y, OnnxValue *mask);

/* 1 where x is not `number`, and 0 where it is. */
OnnxValue *onnx_differs(Onnx *onnx, OnnxValue *x, double number);

/* As emit_mask, without the last axis. */
OnnxValue *onnx_mask(Onnx *onnx, OnnxValue *x, double padding);

/* As emit_broadcast. */
OnnxValue *onnx_broadcast(Onnx *onnx, OnnxValue *x, Shape from, Shape to);

OnnxValue *onnx_activation(Onnx *onnx, Activation activation, OnnxValue *x);

/* Of a whole image or sequence. The nearest pixel is cnet's only if the factors are whole. */
OnnxValue *onnx_resize(Onnx *onnx, OnnxValue *x, Interpolation interpolation, Shape to);

/* As emit_resize. */
OnnxValue *onnx_resize_part(Onnx *onnx, OnnxValue *x, Resize resize, Shape to);

/* The `onnx` function of a layer that does nothing at inference. */
OnnxValue *onnx_identity(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs);
