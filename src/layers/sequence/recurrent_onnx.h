/* A direction as ONNX's LSTM, GRU or RNN. */
#pragma once

#include "layers/sequence/direction.h"

/* Whether those ops have its activations. */
bool direction_has_onnx_form(CellDirection direction);

OnnxValue *direction_to_onnx(Onnx *onnx, const Layer *layer, CellDirection direction, OnnxValue *x);
