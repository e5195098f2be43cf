/* Convolutions, and transposed ones, which are the gradient of a convolution by its input. */
#include "layers/conv/convolution.h"

#include "layers/axes.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "layers/weights/fields.h"
#include "ops/conv/conv.h"

/* clang-format off */
#define GROUPS_FIELD \
    {FIELD(ConvOptions, groups, INT), .fallback = "1", .range = AT_LEAST(1), \
     .help = "cut the channels and the filters into so many groups, each convolved by itself"}

#define KERNEL_FIELDS \
    CONV_RESULT_FIELDS, \
    WEIGHT_FIELDS(ConvOptions, kernel, "glorot_uniform"), \
    WEIGHT_FIELDS(ConvOptions, bias, "zeros"), \
    {0}
/* clang-format on */

static const Field image_fields[] = {CONV_FILTERS_FIELD, CONV_IMAGE_FIELDS, GROUPS_FIELD,
                                     KERNEL_FIELDS};
static const Field sequence_fields[] = {
    CONV_FILTERS_FIELD, CONV_SEQUENCE_FIELDS(CAUSAL_PADDING_FIELD), GROUPS_FIELD, KERNEL_FIELDS};
static const Field transposed_image_fields[] = {CONV_FILTERS_FIELD, CONV_IMAGE_FIELDS,
                                                KERNEL_FIELDS};
static const Field transposed_sequence_fields[] = {
    CONV_FILTERS_FIELD, CONV_SEQUENCE_FIELDS(PADDING_FIELD), KERNEL_FIELDS};

bool conv_check_options(void *record, const Tree *written, Error *error)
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
        .groups = 1,
    };
}

ConvShape conv_over_input(const Layer *layer, size_t filters, size_t groups)
{
    ConvShape conv = over_image(layer->spec.options, layer->inputs[0]->shape, filters);
    conv.groups = groups;
    return conv;
}

static ConvShape forward_of(const Layer *layer)
{
    const ConvOptions *options = layer->spec.options;
    return conv_over_input(layer, (size_t)options->filters, (size_t)options->groups);
}

static ConvShape transposed_of(const Layer *layer)
{
    return over_image(layer->spec.options, layer->shape, shape_last(layer->inputs[0]->shape));
}

bool conv_check_input(const Layer *layer, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    size_t window[] = {reach(options, 0), reach(options, 1)};
    return layer_check_spatial_axes(layer, error) &&
           window_fits(layer, "kernel_size", window, options->padding, error);
}

bool conv_check_size(const Layer *layer, ConvShape conv, Error *error)
{
    if (conv_padded_size(conv) > INT32_MAX)
        return fail_layer(error, layer, "kernel_size",
                          "its input, with padding, is past the limit of %s elements",
                          format_count(INT32_MAX).text);
    return true;
}

Shape conv_kernel_shape(const Layer *layer, const size_t window[2], size_t in, size_t out)
{
    return shape_tail(SHAPE(window[0], window[1], in, out), layer->type->spatial_axes + 2);
}

void conv_finish(Layer *layer)
{
    const ConvOptions *options = layer->spec.options;
    if (options->use_bias)
        layer_add_weight(layer, (Weight){.role = "bias",
                                         .shape = SHAPE(shape_last(layer->shape)),
                                         .options = options->bias});
    layer->projects = true;
    layer_ends_with(layer, options->activation);
}

static bool add_weights(Layer *layer, ConvShape conv, Error *error)
{
    const ConvOptions *options = layer->spec.options;
    if (!conv_check_size(layer, conv, error))
        return false;
    Shape kernel =
        conv_kernel_shape(layer, options->kernel_size, conv.channels / conv.groups, conv.filters);
    layer_add_weight(layer, (Weight){.role = "kernel",
                                     .shape = kernel,
                                     .options = options->kernel,
                                     .is_matrix = conv.groups == 1});
    layer->factored = conv.groups > 1;
    conv_finish(layer);
    return true;
}

static bool build_forward(Layer *layer, Error *error)
{
    if (!conv_check_input(layer, error))
        return false;
    ConvShape conv = forward_of(layer);
    if (conv.channels % conv.groups || conv.filters % conv.groups)
        return fail_layer(error, layer, "groups",
                          "groups is %zu, but must divide both the channels of '%s' (%zu) and "
                          "the filters (%zu)",
                          conv.groups, layer->inputs[0]->name, conv.channels, conv.filters);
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

OnnxValue *conv_to_onnx(Onnx *onnx, const Layer *layer, const char *op_type, ConvShape shape,
                        OnnxValue *x, const char *kernel, OnnxValue *bias)
{
    x = onnx_channels_first(onnx, x);
    OnnxValue *y = ONNX_OP(onnx, op_type, x, onnx_conv_kernel(onnx, layer, kernel), bias);
    window_set_onnx_axes(onnx, layer, "dilations", shape.dilation[0], shape.dilation[1]);
    window_to_onnx(onnx, layer, shape.down, shape.across);
    if (shape.groups > 1)
        onnx_set_int(onnx, "group", (int64_t)shape.groups);
    return y;
}

static OnnxValue *forward_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *y = conv_to_onnx(onnx, layer, "Conv", forward_of(layer), inputs[0], "kernel",
                                onnx_weight(onnx, layer, "bias"));
    return onnx_activation(onnx, layer->activation, y);
}

/* The pixels at the end of the image that no window reaches. */
static size_t unreached(WindowAxis axis)
{
    return size_max(axis.before + axis.in, window_reach(axis)) - window_reach(axis);
}

static OnnxValue *transposed_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    ConvShape shape = transposed_of(layer);
    OnnxValue *y = conv_to_onnx(onnx, layer, "ConvTranspose", shape, inputs[0], "kernel",
                                onnx_weight(onnx, layer, "bias"));
    window_set_onnx_axes(onnx, layer, "output_padding", unreached(shape.down),
                         unreached(shape.across));
    return onnx_activation(onnx, layer->activation, y);
}

const LayerType layer_conv1d = {
    .component = {.name = "Conv1D",
                  .aliases = "Convolution1D",
                  .help = "Slides a kernel along a sequence.",
                  .options = {.size = sizeof(ConvOptions),
                              .fields = sequence_fields,
                              .check = conv_check_options}},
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
                              .check = conv_check_options}},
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
                              .fields = transposed_sequence_fields,
                              .check = conv_check_options}},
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
                              .fields = transposed_image_fields,
                              .check = conv_check_options}},
    .prefix = "conv2d_transpose",
    .spatial_axes = 2,
    .build = build_transposed,
    .lower = lower_transposed,
    .onnx = transposed_to_onnx,
};
