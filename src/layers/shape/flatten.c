#include "layers/layer.h"
#include "ops/shape/reshape.h"

static bool build(Layer *layer, Error *error)
{
    (void)error;
    layer->shape = SHAPE(shape_size(layer->inputs[0]->shape));
    layer->affine = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_reshape(graph, call->inputs[0], layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_reshape(onnx, inputs[0], layer->shape);
}

const LayerType layer_flatten = {
    .component = {.name = "Flatten", .help = "Makes each sample one row, in row-major order."},
    .prefix = "flatten",
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
