#include "layers/axes.h"
#include "ops/shape/broadcast.h"

typedef struct GlobalPoolingOptions {
    bool keepdims;
} GlobalPoolingOptions;

static const Field fields[] = {
    {FIELD(GlobalPoolingOptions, keepdims, BOOL), .fallback = "false",
     .help = "give [1, 1, channels] rather than [channels]"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const GlobalPoolingOptions *options = layer->spec.options;
    size_t channels = shape_last(layer->shape);
    layer->shape = options->keepdims ? SHAPE(1, 1, channels) : SHAPE(channels);
    layer->affine = true;
    return layer_reads_images(layer, error);
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const size_t *dims = call->inputs[0]->shape.dims;
    size_t pixels = dims[0] * dims[1];
    Repetition over_pixels = {.count = 1, .levels = {{.copies = pixels, .length = dims[2]}}};
    return emit_reduce_sum(graph, call->inputs[0], over_pixels, 1 / (float)pixels, layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const GlobalPoolingOptions *options = layer->spec.options;
    OnnxValue *y = ONNX_OP(onnx, "GlobalAveragePool", onnx_channels_first(onnx, inputs[0]));
    return options->keepdims ? y : ONNX_OP(onnx, "Flatten", y);
}

const LayerType layer_global_average_pooling2d = {
    .component = {.name = "GlobalAveragePooling2D",
                  .aliases = "GlobalAvgPool2D",
                  .help = "The mean of each channel over the whole image.",
                  .options = {.size = sizeof(GlobalPoolingOptions), .fields = fields}},
    .prefix = "global_average_pooling2d",
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
