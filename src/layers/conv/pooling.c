#include "ops/pool/pooling.h"
#include "layers/conv/window.h"

typedef struct PoolingOptions {
    size_t pool_size[2], strides[2];
    Padding padding;
} PoolingOptions;

static const Field fields[] = {
    {FIELD(PoolingOptions, pool_size, PAIR), .fallback = "2",
     .help = "the window's height and width"},
    {FIELD(PoolingOptions, strides, PAIR), .fallback = "null",
     .help = "how far the window moves; by default, its size"},
    PADDING_FIELD(PoolingOptions),
    {0},
};

static Pooling pooling_of(const Layer *layer)
{
    const PoolingOptions *options = layer->spec.options;
    const size_t *size = options->pool_size;
    const size_t *strides = options->strides[0] ? options->strides : size;
    Shape in = layer->inputs[0]->shape;
    return (Pooling){.down = window_along(in.dims[0], size[0], strides[0], options->padding),
                     .across = window_along(in.dims[1], size[1], strides[1], options->padding),
                     .channels = in.dims[2]};
}

static bool build(Layer *layer, Error *error)
{
    const PoolingOptions *options = layer->spec.options;
    if (!layer_takes_image(layer, error))
        return false;
    if (!window_fits(layer, "pool_size", options->pool_size, options->padding, error))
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

static Value *lower_max(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_max_pool(graph, pooling_of(layer), call->inputs[0]);
}

static Value *lower_average(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_average_pool(graph, pooling_of(layer), call->inputs[0]);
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
    .component = {.name = "MaxPooling2D",
                  .aliases = "MaxPool2D",
                  .help = "The largest value of each channel in each window.",
                  .options = {.size = sizeof(PoolingOptions), .fields = fields}},
    .prefix = "max_pooling2d",
    .keeps_range = true,
    .build = build,
    .lower = lower_max,
    .onnx = to_onnx,
};

const LayerType layer_average_pooling2d = {
    .component = {.name = "AveragePooling2D",
                  .aliases = "AvgPool2D",
                  .help = "The mean of each channel in each window.",
                  .options = {.size = sizeof(PoolingOptions), .fields = fields}},
    .prefix = "average_pooling2d",
    .keeps_range = true,
    .build = build_average,
    .lower = lower_average,
    .onnx = to_onnx,
};
