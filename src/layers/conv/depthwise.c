/* Depthwise convolutions, which keep the channels apart, and separable ones, which then mix them
 * with a 1x1 convolution. */
#include "ops/conv/depthwise.h"
#include "layers/conv/convolution.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "layers/weights/fields.h"
#include "ops/conv/conv.h"

/* clang-format off */
#define SPATIAL_FIELDS \
    {FIELD(ConvOptions, depth_multiplier, INT), .fallback = "1", .range = AT_LEAST(1), \
     .help = "the kernels for each channel of the input"}, \
    CONV_RESULT_FIELDS, \
    WEIGHT_FIELDS(ConvOptions, depthwise, "glorot_uniform")

#define DEPTHWISE_FIELDS SPATIAL_FIELDS, WEIGHT_FIELDS(ConvOptions, bias, "zeros"), {0}

#define SEPARABLE_FIELDS \
    SPATIAL_FIELDS, \
    WEIGHT_FIELDS(ConvOptions, pointwise, "glorot_uniform"), \
    WEIGHT_FIELDS(ConvOptions, bias, "zeros"), \
    {0}
/* clang-format on */

static const Field depthwise_1d_fields[] = {CONV_SEQUENCE_FIELDS(PADDING_FIELD), DEPTHWISE_FIELDS};
static const Field depthwise_2d_fields[] = {CONV_IMAGE_FIELDS, DEPTHWISE_FIELDS};
static const Field separable_1d_fields[] = {
    CONV_FILTERS_FIELD, CONV_SEQUENCE_FIELDS(CAUSAL_PADDING_FIELD), SEPARABLE_FIELDS};
static const Field separable_2d_fields[] = {CONV_FILTERS_FIELD, CONV_IMAGE_FIELDS,
                                            SEPARABLE_FIELDS};

static const size_t one_pixel[] = {1, 1};

/* Each channel is a group of its own. */
static ConvShape depthwise_of(const Layer *layer)
{
    const ConvOptions *options = layer->spec.options;
    size_t channels = shape_last(layer->inputs[0]->shape);
    return conv_over_input(layer, size_mul(channels, (size_t)options->depth_multiplier), channels);
}

static ConvShape pointwise_of(const Layer *layer)
{
    const ConvOptions *options = layer->spec.options;
    ConvShape before = depthwise_of(layer);
    return (ConvShape){.down = window_along(before.down.out, 1, 1, PADDING_VALID),
                       .across = window_along(before.across.out, 1, 1, PADDING_VALID),
                       .dilation = {1, 1},
                       .channels = before.filters,
                       .filters = (size_t)options->filters,
                       .groups = 1};
}

static bool add_depthwise_kernel(Layer *layer, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    if (!conv_check_input(layer, error))
        return false;
    ConvShape conv = depthwise_of(layer), multiplied = conv;
    multiplied.channels = conv.filters;
    if (!conv_check_size(layer, multiplied, error))
        return false;
    Shape kernel = conv_kernel_shape(layer, options->kernel_size, conv.channels,
                                     (size_t)options->depth_multiplier);
    layer_add_weight(layer, (Weight){.role = "depthwise_kernel",
                                     .shape = kernel,
                                     .column_axes = 2,
                                     .options = options->depthwise});
    layer->shape = conv_grid_shape(conv, layer->shape.rank);
    layer->factored = true;
    return true;
}

static bool build_depthwise(Layer *layer, Error *error)
{
    if (!add_depthwise_kernel(layer, error))
        return false;
    conv_finish(layer);
    return true;
}

static bool build_separable(Layer *layer, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    if (!add_depthwise_kernel(layer, error))
        return false;
    ConvShape conv = pointwise_of(layer);
    Shape kernel = conv_kernel_shape(layer, one_pixel, conv.channels, conv.filters);
    layer_add_weight(layer, (Weight){.role = "pointwise_kernel",
                                     .shape = kernel,
                                     .options = options->pointwise,
                                     .is_matrix = true});
    layer->shape = conv_grid_shape(conv, layer->shape.rank);
    conv_finish(layer);
    return true;
}

static Value *lower_depthwise(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *kernel = layer_weight_value(graph, layer, "depthwise_kernel");
    Value *bias = layer_weight_value(graph, layer, "bias");
    Value *sum = emit_depthwise(graph, depthwise_of(layer), call->inputs[0], kernel, bias);
    return emit_activation(graph, layer->activation, sum);
}

static Value *lower_separable(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *depthwise = layer_weight_value(graph, layer, "depthwise_kernel");
    Value *pointwise = layer_weight_value(graph, layer, "pointwise_kernel");
    Value *bias = layer_weight_value(graph, layer, "bias");
    Value *apart = emit_depthwise(graph, depthwise_of(layer), call->inputs[0], depthwise, NULL);
    Value *mixed = emit_conv(graph, pointwise_of(layer), apart, pointwise, bias);
    return emit_activation(graph, layer->activation, mixed);
}

static OnnxValue *depthwise_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *y = conv_to_onnx(onnx, layer, "Conv", depthwise_of(layer), inputs[0],
                                "depthwise_kernel", onnx_weight(onnx, layer, "bias"));
    return onnx_activation(onnx, layer->activation, y);
}

static OnnxValue *separable_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *apart =
        conv_to_onnx(onnx, layer, "Conv", depthwise_of(layer), inputs[0], "depthwise_kernel", NULL);
    OnnxValue *mixed = conv_to_onnx(onnx, layer, "Conv", pointwise_of(layer), apart,
                                    "pointwise_kernel", onnx_weight(onnx, layer, "bias"));
    return onnx_activation(onnx, layer->activation, mixed);
}

const LayerType layer_depthwise_conv1d = {
    .component = {.name = "DepthwiseConv1D",
                  .help = "Slides a kernel of its own along each channel of a sequence.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = depthwise_1d_fields,
                              .check = conv_check_options}},
    .prefix = "depthwise_conv1d",
    .spatial_axes = 1,
    .build = build_depthwise,
    .lower = lower_depthwise,
    .onnx = depthwise_to_onnx,
};

const LayerType layer_depthwise_conv2d = {
    .component = {.name = "DepthwiseConv2D",
                  .help = "Slides a kernel of its own over each channel of an image.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = depthwise_2d_fields,
                              .check = conv_check_options}},
    .prefix = "depthwise_conv2d",
    .spatial_axes = 2,
    .build = build_depthwise,
    .lower = lower_depthwise,
    .onnx = depthwise_to_onnx,
};

const LayerType layer_separable_conv1d = {
    .component = {.name = "SeparableConv1D",
                  .aliases = "SeparableConvolution1D",
                  .help =
                      "A DepthwiseConv1D, and then a Conv1D of one step that mixes the channels.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = separable_1d_fields,
                              .check = conv_check_options}},
    .prefix = "separable_conv1d",
    .spatial_axes = 1,
    .build = build_separable,
    .lower = lower_separable,
    .onnx = separable_to_onnx,
};

const LayerType layer_separable_conv2d = {
    .component = {.name = "SeparableConv2D",
                  .aliases = "SeparableConvolution2D",
                  .help = "A DepthwiseConv2D, and then a 1x1 Conv2D that mixes the channels.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = separable_2d_fields,
                              .check = conv_check_options}},
    .prefix = "separable_conv2d",
    .spatial_axes = 2,
    .build = build_separable,
    .lower = lower_separable,
    .onnx = separable_to_onnx,
};
