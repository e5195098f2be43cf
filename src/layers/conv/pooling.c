#include "ops/pool/pooling.h"
#include "layers/conv/window.h"

typedef struct Options {
    size_t pool_size[2], strides[2];
    Padding padding;
} Options;

static const Field fields[] = {
    {FIELD(Options, pool_size, PAIR), .fallback = "2", .help = "the window's height and width"},
    {FIELD(Options, strides, PAIR), .fallback = "null",
     .help = "how far the window moves; by default, its size"},
    PADDING_FIELD(Options),
    {0},
};

static Pooling pooling_of(const Layer *layer)
{
    const Options *options = layer->spec.options;
    const size_t *size = options->pool_size,
                 *strides = options->strides[0] ? options->strides : size;
    Shape in = layer->inputs[0]->shape;
    return (Pooling){window_along(in.dims[0], size[0], strides[0], options->padding),
                     window_along(in.dims[1], size[1], strides[1], options->padding), in.dims[2]};
}

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    if (!layer_takes_image(layer, error) ||
        !window_fits(layer, "pool_size", options->pool_size, options->padding, error))
        return false;
    Pooling pooling = pooling_of(layer);
    layer->shape = SHAPE(pooling.down.out, pooling.across.out, pooling.channels);
    return true;
}

static bool build_average(Layer *layer, Error *error)
{
    layer->affine = true;
    return build(layer, error);
}

static Value *lower_max(Graph *graph, const Layer *layer, Value *const *inputs)
{
    return emit_max_pool(graph, pooling_of(layer), inputs[0]);
}

static Value *lower_average(Graph *graph, const Layer *layer, Value *const *inputs)
{
    return emit_average_pool(graph, pooling_of(layer), inputs[0]);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Pooling pooling = pooling_of(layer);
    OnnxValue *y = ONNX_OP(onnx, layer->affine ? "AveragePool" : "MaxPool",
                           onnx_channels_first(onnx, inputs[0]));
    onnx_set_ints(onnx, "kernel_shape", INTEGERS(pooling.down.size, pooling.across.size));
    window_to_onnx(onnx, pooling.down, pooling.across);
    return y;
}

const LayerType layer_max_pooling2d = {
    .component = {"MaxPooling2D",
                  "MaxPool2D",
                  "The largest value of each channel in each window.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "max_pooling2d",
    .build = build,
    .lower = lower_max,
    .onnx = to_onnx,
};

const LayerType layer_average_pooling2d = {
    .component = {"AveragePooling2D",
                  "AvgPool2D",
                  "The mean of each channel in each window.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "average_pooling2d",
    .build = build_average,
    .lower = lower_average,
    .onnx = to_onnx,
};
