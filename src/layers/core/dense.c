#include "layers/onnx.h"
#include "layers/options.h"
#include "layers/weights/fields.h"
#include "ops/dense/matmul.h"

typedef struct DenseOptions {
    long units;
    Activation activation;
    bool use_bias;
    WeightOptions kernel, bias;
} DenseOptions;

static const Field fields[] = {
    {FIELD(DenseOptions, units, INT), .range = AT_LEAST(1), .help = "the width of the output"},
    ACTIVATION_FIELD(DenseOptions),
    {FIELD(DenseOptions, use_bias, BOOL), .fallback = "true", .help = "add a bias"},
    WEIGHT_FIELDS(DenseOptions, kernel, "glorot_uniform"),
    WEIGHT_FIELDS(DenseOptions, bias, "zeros"),
    {0},
};

static bool build(Layer *layer, Error *error)
{
    (void)error;
    const DenseOptions *options = layer->spec.options;
    Shape in = layer->inputs[0]->shape;
    size_t units = (size_t)options->units;
    layer->shape = shape_with_last(in, units);
    layer->projects = true;
    layer_ends_with(layer, options->activation);
    layer_add_weight(layer, (Weight){.role = "kernel",
                                     .shape = SHAPE(shape_last(in), units),
                                     .options = options->kernel,
                                     .is_matrix = true});
    if (options->use_bias)
        layer_add_weight(layer,
                         (Weight){.role = "bias", .shape = SHAPE(units), .options = options->bias});
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const DenseOptions *options = layer->spec.options;
    Value *kernel = layer_weight_value(graph, layer, "kernel");
    Value *bias = layer_weight_value(graph, layer, "bias");
    Value *sum = emit_matmul(graph, call->inputs[0], kernel, bias);
    return emit_activation(graph, options->activation, sum);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const DenseOptions *options = layer->spec.options;
    OnnxValue *y = onnx_channels_last(onnx, inputs[0]);
    y = ONNX_OP(onnx, "MatMul", y, onnx_weight(onnx, layer, "kernel"));
    if (options->use_bias)
        y = ONNX_OP(onnx, "Add", y, onnx_weight(onnx, layer, "bias"));
    return onnx_activation(onnx, options->activation, y);
}

const LayerType layer_dense = {
    .component = {.name = "Dense",
                  .help = "activation(x kernel + bias), over the last axis.",
                  .options = {.size = sizeof(DenseOptions), .fields = fields}},
    .prefix = "dense",
    .keeps_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
