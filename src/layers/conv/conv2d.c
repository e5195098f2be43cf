/* Conv2D and Conv2DTranspose, which is the gradient of a Conv2D by its input. */
#include "layers/conv/window.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "layers/weights/fields.h"
#include "ops/conv/conv.h"

typedef struct Conv2DOptions {
    long filters;
    size_t kernel_size[2], strides[2], dilation_rate[2];
    Padding padding;
    Activation activation;
    bool use_bias;
    WeightOptions kernel, bias;
} Conv2DOptions;

static const Field fields[] = {
    {FIELD(Conv2DOptions, filters, INT), .range = AT_LEAST(1),
     .help = "the channels of the output"},
    {FIELD(Conv2DOptions, kernel_size, PAIR), .help = "the window's height and width"},
    {FIELD(Conv2DOptions, strides, PAIR), .fallback = "1", .help = "how far the window moves"},
    PADDING_FIELD(Conv2DOptions),
    {FIELD(Conv2DOptions, dilation_rate, PAIR), .fallback = "1",
     .help = "how far apart the window's cells are"},
    ACTIVATION_FIELD(Conv2DOptions),
    {FIELD(Conv2DOptions, use_bias, BOOL), .fallback = "true", .help = "add a bias"},
    WEIGHT_FIELDS(Conv2DOptions, kernel, "glorot_uniform"),
    WEIGHT_FIELDS(Conv2DOptions, bias, "zeros"),
    {0},
};

static bool check_options(void *record, const Tree *written, Error *error)
{
    const Conv2DOptions *options = record;
    bool strided = options->strides[0] * options->strides[1] != 1;
    bool dilated = options->dilation_rate[0] * options->dilation_rate[1] != 1;
    if (strided && dilated)
        return fail_at(error, tree_place(written, "dilation_rate"),
                       "strides and dilation_rate cannot both be above 1, as in Keras");
    return true;
}

static size_t reach(const Conv2DOptions *options, size_t axis)
{
    return (options->kernel_size[axis] - 1) * options->dilation_rate[axis] + 1;
}

static ConvShape over_image(const Conv2DOptions *options, Shape image, size_t filters)
{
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
    const Conv2DOptions *options = layer->spec.options;
    return over_image(options, layer->inputs[0]->shape, (size_t)options->filters);
}

static ConvShape transposed_of(const Layer *layer)
{
    return over_image(layer->spec.options, layer->shape, layer->inputs[0]->shape.dims[2]);
}

static bool add_weights(Layer *layer, ConvShape conv, Error *error)
{
    const Conv2DOptions *options = layer->spec.options;
    if (conv_padded_size(conv) > INT32_MAX)
        return fail_layer(error, layer, "kernel_size",
                          "its image, with padding, is past the limit of %s elements",
                          format_count(INT32_MAX).text);
    Shape kernel =
        SHAPE(options->kernel_size[0], options->kernel_size[1], conv.channels, conv.filters);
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
    const Conv2DOptions *options = layer->spec.options;
    size_t window[] = {reach(options, 0), reach(options, 1)};
    if (!layer_takes_image(layer, error))
        return false;
    if (!window_fits(layer, "kernel_size", window, options->padding, error))
        return false;
    ConvShape conv = forward_of(layer);
    layer->shape = SHAPE(conv.down.out, conv.across.out, conv.filters);
    return add_weights(layer, conv, error);
}

static bool build_transposed(Layer *layer, Error *error)
{
    const Conv2DOptions *options = layer->spec.options;
    if (!layer_takes_image(layer, error))
        return false;
    for (size_t axis = 0; axis < 2; axis++) {
        size_t stride = options->strides[axis];
        layer->shape.dims[axis] *= stride;
        if (options->padding == PADDING_VALID)
            layer->shape.dims[axis] += size_max(reach(options, axis), stride) - stride;
    }
    layer->shape.dims[2] = (size_t)options->filters;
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
    onnx_set_ints(onnx, "dilations", INTEGERS(shape.dilation[0], shape.dilation[1]));
    window_to_onnx(onnx, shape.down, shape.across);
    return y;
}

static OnnxValue *forward_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_activation(onnx, layer->activation,
                           conv_to_onnx(onnx, layer, "Conv", forward_of(layer), inputs[0]));
}

/* The pixels at the end of the image that no window reaches. */
static int64_t unreached(WindowAxis axis)
{
    return (int64_t)(size_max(axis.before + axis.in, window_reach(axis)) - window_reach(axis));
}

static OnnxValue *transposed_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    ConvShape shape = transposed_of(layer);
    OnnxValue *y = conv_to_onnx(onnx, layer, "ConvTranspose", shape, inputs[0]);
    onnx_set_ints(onnx, "output_padding", INTEGERS(unreached(shape.down), unreached(shape.across)));
    return onnx_activation(onnx, layer->activation, y);
}

const LayerType layer_conv2d = {
    .component = {.name = "Conv2D",
                  .aliases = "Convolution2D",
                  .help = "Slides a kernel over an image.",
                  .options = {.size = sizeof(Conv2DOptions),
                              .fields = fields,
                              .check = check_options}},
    .prefix = "conv2d",
    .build = build_forward,
    .lower = lower_forward,
    .onnx = forward_to_onnx,
};

const LayerType layer_conv2d_transpose = {
    .component = {.name = "Conv2DTranspose",
                  .aliases = "Convolution2DTranspose",
                  .help = "Stamps a kernel into a larger image for each pixel of its input.",
                  .options = {.size = sizeof(Conv2DOptions),
                              .fields = fields,
                              .check = check_options}},
    .prefix = "conv2d_transpose",
    .build = build_transposed,
    .lower = lower_transposed,
    .onnx = transposed_to_onnx,
};
