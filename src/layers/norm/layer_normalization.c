#include "layers/axes.h"
#include "layers/onnx.h"
#include "layers/weights/fields.h"
#include "ops/norm/layer_norm.h"
#include "ops/shape/reshape.h"

typedef struct LayerNormOptions {
    List axis;
    double epsilon;
    bool center, scale;
    WeightOptions beta, gamma;
} LayerNormOptions;

static const Field fields[] = {
    AXES_FIELD(LayerNormOptions, "the axes to normalize over, which must be the last ones"),
    {FIELD(LayerNormOptions, epsilon, NUMBER), .fallback = "0.001", .range = ABOVE(0),
     .help = "added to the variance"},
    {FIELD(LayerNormOptions, center, BOOL), .fallback = "true", .help = "add beta"},
    {FIELD(LayerNormOptions, scale, BOOL), .fallback = "true", .help = "multiply by gamma"},
    WEIGHT_FIELDS(LayerNormOptions, beta, "zeros"),
    WEIGHT_FIELDS(LayerNormOptions, gamma, "ones"),
    {0},
};

/* Keras shapes the weight by the axes in the order in which they are listed, but uses its elements
 * in the order of `features`. */
static void add_weight(Layer *layer, const char *role, WeightOptions options, Shape features)
{
    List axes = ((const LayerNormOptions *)layer->spec.options)->axis;
    Shape listed = {.rank = axes.count};
    for (size_t i = 0; i < axes.count; i++) {
        long axis = LIST_AT(axes, long, i);
        listed.dims[i] = layer->shape.dims[axis > 0 ? axis - 1 : axis + (long)layer->shape.rank];
    }
    layer_add_weight(
        layer,
        (Weight){.role = role, .shape = listed, .other_shape = features, .options = options});
}

static bool build(Layer *layer, Error *error)
{
    const LayerNormOptions *options = layer->spec.options;
    Shape features;
    if (!options->axis.count)
        return fail_layer(error, layer, "axis", "give at least one axis, such as -1");
    if (!layer_last_axes(layer, options->axis, &features, error))
        return false;
    if (options->scale)
        add_weight(layer, "gamma", options->gamma, features);
    if (options->center)
        add_weight(layer, "beta", options->beta, features);
    return true;
}

/* The layer's shape with the normalized axes made one. */
static Shape in_rows(const Layer *layer)
{
    Shape shape = layer->shape;
    for (size_t i = 1; i < ((const LayerNormOptions *)layer->spec.options)->axis.count; i++) {
        shape.rank--;
        shape.dims[shape.rank - 1] *= shape.dims[shape.rank];
    }
    return shape;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const LayerNormOptions *options = layer->spec.options;
    Value *gamma = layer_weight_value(graph, layer, "gamma");
    Value *beta = layer_weight_value(graph, layer, "beta");
    Value *x = emit_reshape(graph, call->inputs[0], in_rows(layer));
    Value *y = emit_layer_norm(graph, x, (float)options->epsilon, gamma, beta);
    return emit_reshape(graph, y, layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const LayerNormOptions *options = layer->spec.options;
    Shape features = shape_tail(layer->shape, options->axis.count);
    OnnxValue *x = onnx_channels_last(onnx, inputs[0]);
    OnnxValue *gamma = onnx_weight_or(onnx, layer, "gamma", features, 1);
    OnnxValue *beta = options->center ? onnx_weight_or(onnx, layer, "beta", features, 0) : NULL;
    OnnxValue *y = ONNX_OP(onnx, "LayerNormalization", x, gamma, beta);
    onnx_set_int(onnx, "axis", -(int64_t)features.rank);
    onnx_set_float(onnx, "epsilon", options->epsilon);
    return y;
}

const LayerType layer_layer_normalization = {
    .component = {.name = "LayerNormalization",
                  .help = "Normalizes each sample by its own mean and variance over the last axis.",
                  .options = {.size = sizeof(LayerNormOptions), .fields = fields}},
    .prefix = "layer_normalization",
    .keeps_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
