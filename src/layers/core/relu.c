/* ReLU and LeakyReLU: min(x, max_value) above a threshold, and a line through it below. */
#include "layers/onnx.h"
#include "ops/elementwise/leaky_relu.h"

typedef struct ReluOptions {
    double max_value, negative_slope, threshold;
} ReluOptions;

static bool is_leaky(const ReluOptions *options)
{
    return isnan(options->max_value) && options->threshold == 0;
}

static bool is_plain(const ReluOptions *options)
{
    return is_leaky(options) && options->negative_slope == 0;
}

/* Keras computes this one with tf.nn.relu6, which unlike a clip passes no gradient at 6. */
static bool is_relu6(const ReluOptions *options)
{
    return options->max_value == 6 && options->threshold == 0;
}

/* The activation that the options amount to, or ACTIVATION_LINEAR if there is none. */
static Activation as_activation(const ReluOptions *options)
{
    if (is_plain(options))
        return ACTIVATION_RELU;
    return is_relu6(options) && options->negative_slope == 0 ? ACTIVATION_RELU6 : ACTIVATION_LINEAR;
}

static bool build(Layer *layer, Error *error)
{
    (void)error;
    const ReluOptions *options = layer->spec.options;
    layer->activation = is_plain(options) ? ACTIVATION_RELU : ACTIVATION_LINEAR;
    layer->affine = is_leaky(options) && options->negative_slope == 1;
    if (options->negative_slope == 0)
        layer->range.low = 0;
    if (!isnan(options->max_value))
        layer->range.high = options->max_value;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const ReluOptions *options = layer->spec.options;
    Activation activation = as_activation(options);
    if (activation != ACTIVATION_LINEAR)
        return emit_activation(graph, activation, call->inputs[0]);
    float slope = (float)options->negative_slope;
    LeakyRelu relu = {.ceiling = isnan(options->max_value) ? INFINITY : (float)options->max_value,
                      .slope = slope,
                      .threshold = (float)options->threshold,
                      .slope_at_threshold = is_leaky(options) ? slope : 0,
                      .slope_at_ceiling = is_relu6(options) ? 0 : 1};
    return emit_leaky_relu(graph, relu, call->inputs[0]);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const ReluOptions *options = layer->spec.options;
    OnnxValue *x = inputs[0];
    Activation activation = as_activation(options);
    if (activation != ACTIVATION_LINEAR) /* as one op, which runtimes fuse with a convolution */
        return onnx_activation(onnx, activation, x);
    if (is_leaky(options)) {
        OnnxValue *y = ONNX_OP(onnx, "LeakyRelu", x);
        onnx_set_float(onnx, "alpha", options->negative_slope);
        return y;
    }
    OnnxValue *threshold = onnx_scalar(onnx, options->threshold), *above = x;
    if (!isnan(options->max_value))
        above = ONNX_OP(onnx, "Min", x, onnx_scalar(onnx, options->max_value));
    OnnxValue *below = ONNX_OP(onnx, "Sub", x, threshold);
    below = ONNX_OP(onnx, "Mul", below, onnx_scalar(onnx, options->negative_slope));
    return ONNX_OP(onnx, "Where", ONNX_OP(onnx, "Greater", x, threshold), above, below);
}

static const Field fields[] = {
    {FIELD(ReluOptions, max_value, NUMBER), .fallback = "null", .range = AT_LEAST(0),
     .help = "the largest result"},
    {FIELD(ReluOptions, negative_slope, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the slope below the threshold"},
    {FIELD(ReluOptions, threshold, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "values up to this are damped or zeroed"},
    {0},
};

const LayerType layer_relu = {
    .component = {.name = "ReLU",
                  .help = "max(x, 0), with a ceiling, a slope or a threshold if asked.",
                  .options = {.size = sizeof(ReluOptions), .fields = fields}},
    .prefix = "re_lu",
    .keeps_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};

static const Field leaky_fields[] = {
    {.name = "alpha",
     .offset = offsetof(ReluOptions, negative_slope),
     .kind = FIELD_NUMBER,
     .fallback = "0.3",
     .help = "the slope below zero"},
    {0},
};

static bool without_ceiling(void *record, const Tree *written, Error *error)
{
    (void)written;
    (void)error;
    ((ReluOptions *)record)->max_value = NAN;
    return true;
}

const LayerType layer_leaky_relu = {
    .component = {.name = "LeakyReLU",
                  .help = "x above zero, and alpha x below.",
                  .options = {.size = sizeof(ReluOptions),
                              .fields = leaky_fields,
                              .check = without_ceiling}},
    .prefix = "leaky_re_lu",
    .keeps_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
