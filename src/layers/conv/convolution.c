/* Convolutions, and transposed ones, which are the gradient of a convolution by its input. */
#include "layers/axes.h"
#include "layers/conv/window.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "layers/weights/fields.h"
#include "ops/conv/conv.h"

typedef struct ConvOptions {
    long filters;
    size_t kernel_size[2], strides[2], dilation_rate[2];
    Padding padding;
    Activation activation;
    bool use_bias;
    WeightOptions kernel, bias;
} ConvOptions;

/* clang-format off */
#define CONV_FIELDS(EXTENTS, size_help, padding_field) \
    {FIELD(ConvOptions, filters, INT), .range = AT_LEAST(1), \
     .help = "the channels of the output"}, \
    {FIELD(ConvOptions, kernel_size, EXTENTS), .help = (size_help)}, \
    {FIELD(ConvOptions, strides, EXTENTS), .fallback = "1", .help = "how far the window moves"}, \
    padding_field(ConvOptions), \
    {FIELD(ConvOptions, dilation_rate, EXTENTS), .fallback = "1", \
     .help = "how far apart the window's cells are"}, \
    ACTIVATION_FIELD(ConvOptions), \
    {FIELD(ConvOptions, use_bias, BOOL), .fallback = "true", .help = "add a bias"}, \
    WEIGHT_FIELDS(ConvOptions, kernel, "glorot_uniform"), \
    WEIGHT_FIELDS(ConvOptions, bias, "zeros"), \
    {0}

#define CAUSAL_PADDING_FIELD(Struct) \
    {FIELD(Struct, padding, CHOICE), .fallback = "valid", .choices = causal_padding_names, \
     .help = "valid stays inside the input; same pads it to keep its length over the strides; " \
             "causal pads only its start, so that no step sees a later one"}
/* clang-format on */

static const Field image_fields[] = {
    CONV_FIELDS(PAIR, "the window's height and width", PADDING_FIELD)};
static const Field sequence_fields[] = {CONV_FIELDS(SINGLE, "the window's length", PADDING_FIELD)};
static const Field causal_fields[] = {
    CONV_FIELDS(SINGLE, "the window's length", CAUSAL_PADDING_FIELD)};

static bool check_options(void *record, const Tree *written, Error *error)
{
    const ConvOptions *options = record;
    bool strided = options->strides[0] * options->strides[1] != 1;
    bool dilated = options->dilation_rate[0] * options->dilation_rate[1] != 1;
    if (strided && dilated)
        return fail_at(error, tree_place(written, "dilation_rate"),
                       "strides and dilation_rate cannot both be above 1, as in Keras");
    return true;
}

static size_t reach(const ConvOptions *options, size_t axis)
{
    return (options->kernel_size[axis] - 1) * options->dilation_rate[axis] + 1;
}

static ConvShape over_image(const ConvOptions *options, Shape input, size_t filters)
{
    Shape image = shape_as_image(input);
    return (ConvShape){
        .down =
            window_along(image.dims[0], reach(options, 0), options->strides[0], options->padding),
        .across =
            window_along(image.dims[1], reach(options, 1), options->strides[1], options->padding),
        .dilation = {options->dilation_rate[0], options->dilation_rate[1]},
        .channels = image.dims[2],
        .filters = filters,
    };
}

static ConvShape forward_of(const Layer *layer)
{
    const ConvOptions *options = layer->spec.options;
    return over_image(options, layer->inputs[0]->shape, (size_t)options->filters);
}

static ConvShape transposed_of(const Layer *layer)
{
    return over_image(layer->spec.options, layer->shape, shape_last(layer->inputs[0]->shape));
}

static bool add_weights(Layer *layer, ConvShape conv, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    if (conv_padded_size(conv) > INT32_MAX)
        return fail_layer(error, layer, "kernel_size",
                          "its input, with padding, is past the limit of %s elements",
                          format_count(INT32_MAX).text);
    Shape kernel =
        SHAPE(options->kernel_size[0], options->kernel_size[1], conv.channels, conv.filters);
    kernel = shape_tail(kernel, layer->type->spatial_axes + 2);
    layer_add_weight(
        layer,
        (Weight){.role = "kernel", .shape = kernel, .options = options->kernel, .is_matrix = true});
    if (options->use_bias)
        layer_add_weight(layer, (Weight){.role = "bias",
                                         .shape = SHAPE((size_t)options->filters),
                                         .options = options->bias});
    layer->projects = true;
    layer_ends_with(layer, options->activation);
    return true;
}

static bool build_forward(Layer *layer, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    size_t window[] = {reach(options, 0), reach(options, 1)};
    if (!layer_check_spatial_axes(layer, error))
        return false;
    if (!window_fits(layer, "kernel_size", window, options->padding, error))
        return false;
    ConvShape conv = forward_of(layer);
    layer->shape = conv_grid_shape(conv, layer->shape.rank);
    return add_weights(layer, conv, error);
}

static bool build_transposed(Layer *layer, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    if (!layer_check_spatial_axes(layer, error))
        return false;
    Shape image = shape_as_image(layer->shape);
    for (size_t axis = 0; axis < 2; axis++) {
        size_t stride = options->strides[axis];
        image.dims[axis] *= stride;
        if (options->padding == PADDING_VALID)
            image.dims[axis] += size_max(reach(options, axis), stride) - stride;
    }
    image.dims[2] = (size_t)options->filters;
    layer->shape = shape_from_image(image, layer->shape.rank);
    return add_weights(layer, transposed_of(layer), error);
}

static Value *lower_forward(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *kernel = layer_weight_value(graph, layer, "kernel");
    Value *bias = layer_weight_value(graph, layer, "bias");
    Value *sum = emit_conv(graph, forward_of(layer), call->inputs[0], kernel, bias);
    return emit_activation(graph, layer->activation, sum);
}

static Value *lower_transposed(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *kernel = layer_weight_value(graph, layer, "kernel");
    Value *bias = layer_weight_value(graph, layer, "bias");
    Value *sum = emit_transposed_conv(graph, transposed_of(layer), call->inputs[0], kernel, bias);
    return emit_activation(graph, layer->activation, sum);
}

static OnnxValue *conv_to_onnx(Onnx *onnx, const Layer *layer, const char *op_type, ConvShape shape,
                               OnnxValue *x)
{
    x = onnx_channels_first(onnx, x);
    OnnxValue *kernel = onnx_conv_kernel(onnx, layer);
    OnnxValue *y = ONNX_OP(onnx, op_type, x, kernel, onnx_weight(onnx, layer, "bias"));
    window_set_onnx_axes(onnx, layer, "dilations", shape.dilation[0], shape.dilation[1]);
    window_to_onnx(onnx, layer, shape.down, shape.across);
    return y;
}

static OnnxValue *forward_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_activation(onnx, layer->activation,
                           conv_to_onnx(onnx, layer, "Conv", forward_of(layer), inputs[0]));
}

/* The pixels at the end of the image that no window reaches. */
static size_t unreached(WindowAxis axis)
{
    return size_max(axis.before + axis.in, window_reach(axis)) - window_reach(axis);
}

static OnnxValue *transposed_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    ConvShape shape = transposed_of(layer);
    OnnxValue *y = conv_to_onnx(onnx, layer, "ConvTranspose", shape, inputs[0]);
    window_set_onnx_axes(onnx, layer, "output_padding", unreached(shape.down),
                         unreached(shape.across));
    return onnx_activation(onnx, layer->activation, y);
}

const LayerType layer_conv1d = {
    .component = {.name = "Conv1D",
                  .aliases = "Convolution1D",
                  .help = "Slides a kernel along a sequence.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = causal_fields,
                              .check = check_options}},
    .prefix = "conv1d",
    .spatial_axes = 1,
    .build = build_forward,
    .lower = lower_forward,
    .onnx = forward_to_onnx,
};

const LayerType layer_conv2d = {
    .component = {.name = "Conv2D",
                  .aliases = "Convolution2D",
                  .help = "Slides a kernel over an image.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = image_fields,
                              .check = check_options}},
    .prefix = "conv2d",
    .spatial_axes = 2,
    .build = build_forward,
    .lower = lower_forward,
    .onnx = forward_to_onnx,
};

const LayerType layer_conv1d_transpose = {
    .component = {.name = "Conv1DTranspose",
                  .aliases = "Convolution1DTranspose",
                  .help = "Stamps a kernel into a longer sequence for each step of its input.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = sequence_fields,
                              .check = check_options}},
    .prefix = "conv1d_transpose",
    .spatial_axes = 1,
    .build = build_transposed,
    .lower = lower_transposed,
    .onnx = transposed_to_onnx,
};

const LayerType layer_conv2d_transpose = {
    .component = {.name = "Conv2DTranspose",
                  .aliases = "Convolution2DTranspose",
                  .help = "Stamps a kernel into a larger image for each pixel of its input.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = image_fields,
                              .check = check_options}},
    .prefix = "conv2d_transpose",
    .spatial_axes = 2,
    .build = build_transposed,
    .lower = lower_transposed,
    .onnx = transposed_to_onnx,
};
