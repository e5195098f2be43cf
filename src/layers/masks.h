/* The masks of layers with several inputs, by Keras's rules. */
#pragma once

#include "layers/layer.h"

bool layer_reads_mask(const Layer *layer);

/* A position of the output counts if it counts in every input. Null if no input has a mask. */
Value *emit_common_mask(Graph *graph, const Layer *layer, const LayerCall *call);

/* `y` with that mask. */
OnnxValue *onnx_with_common_mask(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs,
                                 OnnxValue *y);

/* The inputs' masks one after another along `axis`, which is not the last. An input that has none
 * counts throughout. */
Value *emit_joined_mask(Graph *graph, const Layer *layer, const LayerCall *call, size_t axis);
OnnxValue *onnx_joined_mask(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs, size_t axis);
