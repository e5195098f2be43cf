#include "layers/onnx.h"
#include "ops/shape/mask.h"

typedef struct MaskingOptions {
    double mask_value;
} MaskingOptions;

static const Field fields[] = {
    {FIELD(MaskingOptions, mask_value, NUMBER), .fallback = "0",
     .help = "a step is padding if all of its features have this value"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    (void)error;
    layer->masked = true;
    layer->range = interval_hull(layer->inputs[0]->range, (Interval){0, 0});
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const MaskingOptions *options = layer->spec.options;
    Value *x = call->inputs[0];
    call->mask = emit_mask(graph, x, (float)options->mask_value, shape_without_last(x->shape));
    return emit_apply_mask(graph, x, call->mask);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const MaskingOptions *options = layer->spec.options;
    OnnxValue *x = onnx_channels_last(onnx, inputs[0]);
    OnnxValue *mask = onnx_mask(onnx, x, options->mask_value);
    OnnxValue *factors = onnx_reshape(onnx, mask, shape_with_last(layer->shape, 1));
    return onnx_with_mask(layer, ONNX_OP(onnx, "Mul", x, factors), mask);
}

const LayerType layer_masking = {
    .component = {.name = "Masking",
                  .help = "Zeroes the steps that are padding, and has later layers, losses and "
                          "metrics skip them.",
                  .options = {.size = sizeof(MaskingOptions), .fields = fields}},
    .prefix = "masking",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
