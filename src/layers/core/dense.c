#include "formats/onnx/builder.h"
#include "layers/weights/fields.h"
#include "ops/dense/matmul.h"
#include "ops/elementwise/activation.h"

typedef struct Options {
    long units;
    Activation activation;
    bool use_bias;
    WeightOptions kernel, bias;
} Options;

static const Field fields[] = {
    {FIELD(Options, units, INT), .range = AT_LEAST(1), .help = "the width of the output"},
    ACTIVATION_FIELD(Options),
    {FIELD(Options, use_bias, BOOL), .fallback = "true", .help = "add a bias"},
    WEIGHT_FIELDS(Options, kernel, "glorot_uniform"),
    WEIGHT_FIELDS(Options, bias, "zeros"),
    {0},
};

static bool build(Layer *layer, Error *error)
{
    (void)error;
    const Options *options = layer->spec.options;
    Shape in = layer->inputs[0]->shape;
    size_t units = (size_t)options->units;
    layer->shape = shape_with_last(in, units);
    layer->projects = true;
    layer_ends_with(layer, options->activation);
    layer_add_weight(layer, (Weight){"kernel", SHAPE(shape_last(in), units), options->kernel,
                                     .is_matrix = true});
    if (options->use_bias)
        layer_add_weight(layer, (Weight){"bias", SHAPE(units), .options = options->bias});
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const Options *options = layer->spec.options;
    Value *sum =
        emit_matmul(graph, inputs[0], graph_weight(graph, "kernel"), graph_weight(graph, "bias"));
    return emit_activation(graph, options->activation, sum);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    OnnxValue *y = onnx_channels_last(onnx, inputs[0]);
    y = ONNX_OP(onnx, "MatMul", y, onnx_weight(onnx, "kernel"));
    if (options->use_bias)
        y = ONNX_OP(onnx, "Add", y, onnx_weight(onnx, "bias"));
    return activation_to_onnx(onnx, options->activation, y);
}

const LayerType layer_dense = {
    .component = {"Dense",
                  NULL,
                  "activation(x kernel + bias), over the last axis.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "dense",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
