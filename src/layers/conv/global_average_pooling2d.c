#include "formats/onnx/builder.h"
#include "layers/axes.h"
#include "ops/shape/broadcast.h"

typedef struct Options {
    bool keepdims;
} Options;

static const Field fields[] = {
    {FIELD(Options, keepdims, BOOL), .fallback = "false",
     .help = "give [1, 1, channels] rather than [channels]"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    size_t channels = shape_last(layer->shape);
    layer->shape = options->keepdims ? SHAPE(1, 1, channels) : SHAPE(channels);
    layer->affine = true;
    return layer_reads_images(layer, error);
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const size_t *dims = inputs[0]->shape.dims;
    size_t pixels = dims[0] * dims[1];
    return emit_collapse(graph, inputs[0], (Repetition){1, {{pixels, dims[2]}}}, 1 / (float)pixels,
                         layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    OnnxValue *y = ONNX_OP(onnx, "GlobalAveragePool", onnx_channels_first(onnx, inputs[0]));
    return options->keepdims ? y : ONNX_OP(onnx, "Flatten", y);
}

const LayerType layer_global_average_pooling2d = {
    .component = {"GlobalAveragePooling2D",
                  "GlobalAvgPool2D",
                  "The mean of each channel over the whole image.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "global_average_pooling2d",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
