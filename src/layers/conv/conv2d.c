/* Conv2D and Conv2DTranspose, which is the gradient of a Conv2D by its input. */
#include "layers/conv/window.h"
#include "layers/weights/fields.h"
#include "ops/conv/conv.h"
#include "ops/elementwise/activation.h"

typedef struct Options {
    long filters;
    size_t kernel_size[2], strides[2], dilation_rate[2];
    Padding padding;
    Activation activation;
    bool use_bias;
    WeightOptions kernel, bias;
} Options;

static const Field fields[] = {
    {FIELD(Options, filters, INT), .range = AT_LEAST(1), .help = "the channels of the output"},
    {FIELD(Options, kernel_size, PAIR), .help = "the window's height and width"},
    {FIELD(Options, strides, PAIR), .fallback = "1", .help = "how far the window moves"},
    PADDING_FIELD(Options),
    {FIELD(Options, dilation_rate, PAIR), .fallback = "1",
     .help = "how far apart the window's cells are"},
    ACTIVATION_FIELD(Options),
    {FIELD(Options, use_bias, BOOL), .fallback = "true", .help = "add a bias"},
    WEIGHT_FIELDS(Options, kernel, "glorot_uniform"),
    WEIGHT_FIELDS(Options, bias, "zeros"),
    {0},
};

static bool check_options(void *record, const Tree *written, Error *error)
{
    const Options *options = record;
    return options->strides[0] * options->strides[1] == 1 ||
           options->dilation_rate[0] * options->dilation_rate[1] == 1 ||
           fail_at(error, tree_place(written, "dilation_rate"),
                   "strides and dilation_rate cannot both be above 1, as in Keras");
}

static size_t reach(const Options *options, size_t axis)
{
    return (options->kernel_size[axis] - 1) * options->dilation_rate[axis] + 1;
}

static Convolution over_image(const Options *options, Shape image, size_t filters)
{
    return (Convolution){
        window_along(image.dims[0], reach(options, 0), options->strides[0], options->padding),
        window_along(image.dims[1], reach(options, 1), options->strides[1], options->padding),
        {options->dilation_rate[0], options->dilation_rate[1]},
        image.dims[2],
        filters};
}

static Convolution forward_of(const Layer *layer)
{
    const Options *options = layer->spec.options;
    return over_image(options, layer->inputs[0]->shape, (size_t)options->filters);
}

static Convolution transposed_of(const Layer *layer)
{
    return over_image(layer->spec.options, layer->shape, layer->inputs[0]->shape.dims[2]);
}

static bool add_weights(Layer *layer, Convolution convolution, Error *error)
{
    const Options *options = layer->spec.options;
    if (convolution_padded_size(convolution) > INT32_MAX)
        return fail_layer(error, layer, "kernel_size",
                          "its image, with padding, is past the limit of %s elements",
                          format_count(INT32_MAX).text);
    Shape kernel = SHAPE(options->kernel_size[0], options->kernel_size[1], convolution.channels,
                         convolution.filters);
    layer_add_weight(layer, (Weight){"kernel", kernel, options->kernel, .is_matrix = true});
    if (options->use_bias)
        layer_add_weight(
            layer, (Weight){"bias", SHAPE((size_t)options->filters), .options = options->bias});
    layer->projects = true;
    layer_ends_with(layer, options->activation);
    return true;
}

static bool build_forward(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    size_t window[] = {reach(options, 0), reach(options, 1)};
    if (!layer_takes_image(layer, error) ||
        !window_fits(layer, "kernel_size", window, options->padding, error))
        return false;
    Convolution convolution = forward_of(layer);
    layer->shape = SHAPE(convolution.down.out, convolution.across.out, convolution.filters);
    return add_weights(layer, convolution, error);
}

static bool build_transposed(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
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

static Value *lower_forward(Graph *graph, const Layer *layer, Value *const *inputs)
{
    Value *sum = emit_convolution(graph, forward_of(layer), inputs[0],
                                  graph_weight(graph, "kernel"), graph_weight(graph, "bias"));
    return emit_activation(graph, layer->activation, sum);
}

static Value *lower_transposed(Graph *graph, const Layer *layer, Value *const *inputs)
{
    Value *sum =
        emit_transposed_convolution(graph, transposed_of(layer), inputs[0],
                                    graph_weight(graph, "kernel"), graph_weight(graph, "bias"));
    return emit_activation(graph, layer->activation, sum);
}

static OnnxValue *onnx_convolution(Onnx *onnx, const char *op_type, Convolution shape, OnnxValue *x)
{
    OnnxValue *y = ONNX_OP(onnx, op_type, onnx_channels_first(onnx, x),
                           onnx_image_kernel(onnx, "kernel"), onnx_weight(onnx, "bias"));
    onnx_set_ints(onnx, "dilations", INTEGERS(shape.dilation[0], shape.dilation[1]));
    window_to_onnx(onnx, shape.down, shape.across);
    return y;
}

static OnnxValue *forward_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return activation_to_onnx(onnx, layer->activation,
                              onnx_convolution(onnx, "Conv", forward_of(layer), inputs[0]));
}

/* The pixels at the end of the image that no window reaches. */
static int64_t unreached(WindowAxis slide)
{
    return (int64_t)(size_max(slide.before + slide.in, window_reach(slide)) - window_reach(slide));
}

static OnnxValue *transposed_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Convolution shape = transposed_of(layer);
    OnnxValue *y = onnx_convolution(onnx, "ConvTranspose", shape, inputs[0]);
    onnx_set_ints(onnx, "output_padding", INTEGERS(unreached(shape.down), unreached(shape.across)));
    return activation_to_onnx(onnx, layer->activation, y);
}

const LayerType layer_conv2d = {
    .component = {"Conv2D",
                  "Convolution2D",
                  "Slides a kernel over an image.",
                  {sizeof(Options), fields, .check = check_options}},
    .prefix = "conv2d",
    .build = build_forward,
    .lower = lower_forward,
    .onnx = forward_to_onnx,
};

const LayerType layer_conv2d_transpose = {
    .component = {"Conv2DTranspose",
                  "Convolution2DTranspose",
                  "Stamps a kernel into a larger image for each pixel of its input.",
                  {sizeof(Options), fields, .check = check_options}},
    .prefix = "conv2d_transpose",
    .build = build_transposed,
    .lower = lower_transposed,
    .onnx = transposed_to_onnx,
};
