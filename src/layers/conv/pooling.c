#include "ops/pool/pooling.h"
#include "layers/conv/window.h"

typedef struct PoolingOptions {
    size_t pool_size[2], strides[2];
    Padding padding;
} PoolingOptions;

/* clang-format off */
#define POOLING_FIELDS(EXTENTS, size_help) \
    {FIELD(PoolingOptions, pool_size, EXTENTS), .fallback = "2", .help = (size_help)}, \
    {FIELD(PoolingOptions, strides, EXTENTS), .fallback = "null", \
     .help = "how far the window moves; by default, its size"}, \
    PADDING_FIELD(PoolingOptions), \
    {0}
/* clang-format on */

static const Field image_fields[] = {POOLING_FIELDS(PAIR, "the window's height and width")};
static const Field sequence_fields[] = {POOLING_FIELDS(SINGLE, "the window's length")};

static Pooling pooling_of(const Layer *layer)
{
    const PoolingOptions *options = layer->spec.options;
    const size_t *size = options->pool_size;
    const size_t *strides = options->strides[0] ? options->strides : size;
    Shape in = shape_as_image(layer->inputs[0]->shape);
    return (Pooling){.down = window_along(in.dims[0], size[0], strides[0], options->padding),
                     .across = window_along(in.dims[1], size[1], strides[1], options->padding),
                     .channels = in.dims[2]};
}

static bool build(Layer *layer, Error *error)
{
    const PoolingOptions *options = layer->spec.options;
    if (!layer_check_spatial_axes(layer, error))
        return false;
    if (!window_fits(layer, "pool_size", options->pool_size, options->padding, error))
        return false;
    layer->shape = pooled_shape(pooling_of(layer), layer->shape.rank);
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
    window_set_onnx_axes(onnx, layer, "kernel_shape", pooling.down.size, pooling.across.size);
    window_to_onnx(onnx, layer, pooling.down, pooling.across);
    return y;
}

const LayerType layer_max_pooling1d = {
    .component = {.name = "MaxPooling1D",
                  .aliases = "MaxPool1D",
                  .help = "The largest value of each channel in each window of a sequence.",
                  .options = {.size = sizeof(PoolingOptions), .fields = sequence_fields}},
    .prefix = "max_pooling1d",
    .spatial_axes = 1,
    .keeps_range = true,
    .build = build,
    .lower = lower_max,
    .onnx = to_onnx,
};

const LayerType layer_max_pooling2d = {
    .component = {.name = "MaxPooling2D",
                  .aliases = "MaxPool2D",
                  .help = "The largest value of each channel in each window of an image.",
                  .options = {.size = sizeof(PoolingOptions), .fields = image_fields}},
    .prefix = "max_pooling2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build,
    .lower = lower_max,
    .onnx = to_onnx,
};

const LayerType layer_average_pooling1d = {
    .component = {.name = "AveragePooling1D",
                  .aliases = "AvgPool1D",
                  .help = "The mean of each channel in each window of a sequence.",
                  .options = {.size = sizeof(PoolingOptions), .fields = sequence_fields}},
    .prefix = "average_pooling1d",
    .spatial_axes = 1,
    .keeps_range = true,
    .build = build_average,
    .lower = lower_average,
    .onnx = to_onnx,
};

const LayerType layer_average_pooling2d = {
    .component = {.name = "AveragePooling2D",
                  .aliases = "AvgPool2D",
                  .help = "The mean of each channel in each window of an image.",
                  .options = {.size = sizeof(PoolingOptions), .fields = image_fields}},
    .prefix = "average_pooling2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build_average,
    .lower = lower_average,
    .onnx = to_onnx,
};
