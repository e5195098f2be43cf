#include "layers/layer.h"
#include "ops/elementwise/arithmetic.h"

typedef struct RescalingOptions {
    double scale, offset;
} RescalingOptions;

static const Field fields[] = {
    {FIELD(RescalingOptions, scale, NUMBER), .help = "the factor, such as 1/255"},
    {FIELD(RescalingOptions, offset, NUMBER), .fallback = "0", .help = "added afterwards"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    (void)error;
    const RescalingOptions *options = layer->spec.options;
    Interval scaled = interval_scale(layer->inputs[0]->range, options->scale);
    layer->range = interval_add(scaled, interval_point(options->offset));
    layer->affine = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const RescalingOptions *options = layer->spec.options;
    return emit_rescale(graph, call->inputs[0], (float)options->scale, (float)options->offset);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const RescalingOptions *options = layer->spec.options;
    OnnxValue *y = ONNX_OP(onnx, "Mul", inputs[0], onnx_scalar(onnx, options->scale));
    return options->offset != 0 ? ONNX_OP(onnx, "Add", y, onnx_scalar(onnx, options->offset)) : y;
}

const LayerType layer_rescaling = {
    .component = {.name = "Rescaling",
                  .help = "x * scale + offset.",
                  .options = {.size = sizeof(RescalingOptions), .fields = fields}},
    .prefix = "rescaling",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
