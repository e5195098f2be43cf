#include <assert.h>

#include "layers/axes.h"
#include "layers/weights/initializers.h"
#include "ops/norm/normalize.h"

typedef struct NormalizationOptions {
    List axis;
    List mean, variance; /* of double */
    bool invert;
} NormalizationOptions;

static const Field fields[] = {
    AXES_FIELD(NormalizationOptions,
               "the last axes, with statistics for each position; null for one pair in all"),
    {FIELD(NormalizationOptions, mean, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER},
     .help = "one number, or one a feature; by default, measured on the training split"},
    {FIELD(NormalizationOptions, variance, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)}, .help = "likewise"},
    {FIELD(NormalizationOptions, invert, BOOL), .fallback = "false",
     .help = "undo the normalization that mean and variance describe"},
    {0},
};

/* The extents of the axes that have their own statistics. */
static Shape features_of(const Layer *layer)
{
    return shape_tail(layer->shape,
                      ((const NormalizationOptions *)layer->spec.options)->axis.count);
}

static void add_state(Layer *layer, const char *role, Shape shape, const char *initializer)
{
    static const Field field = {
        .name = "initializer", .kind = FIELD_COMPONENT, .family = &initializer_family};
    Weight weight = {.role = role, .shape = shape, .is_state = true};
    Error error;
    const Tree *known =
        field_read(layer->pool, &field, tree_text(layer->pool, initializer, layer->place),
                   &weight.options.initializer, &error);
    assert(known);
    layer_add_weight(layer, weight);
}

static bool check_given(const Layer *layer, const char *key, List given, Shape features,
                        Error *error)
{
    if (!given.count)
        return fail_layer(error, layer, NULL,
                          "it has no %s; give both mean and variance, or neither and no invert",
                          key);
    if (given.count != 1 && given.count != shape_last(features))
        return fail_layer(error, layer, key, "%s has %zu numbers; give one, or one a feature (%zu)",
                          key, given.count, shape_last(features));
    return true;
}

/* As in Keras, statistics that the spec gives are not weights. */
static bool build(Layer *layer, Error *error)
{
    const NormalizationOptions *options = layer->spec.options;
    Shape features;
    layer->affine = true;
    if (!layer_last_axes(layer, options->axis, &features, error))
        return false;
    if (options->mean.count || options->variance.count || options->invert) {
        if (!check_given(layer, "mean", options->mean, features, error))
            return false;
        return check_given(layer, "variance", options->variance, features, error);
    }
    add_state(layer, "mean", features, "zeros");
    add_state(layer, "variance", features, "ones");
    add_state(layer, "count", (Shape){0}, "zeros");
    layer->adapts = true;
    return true;
}

static Normalize normalize_of(const Layer *layer)
{
    const NormalizationOptions *options = layer->spec.options;
    return (Normalize){.features = shape_size(features_of(layer)),
                       .invert = options->invert,
                       .mean = {options->mean.items, options->mean.count},
                       .variance = {options->variance.items, options->variance.count}};
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *mean = layer_weight_value(graph, layer, "mean");
    Value *variance = layer_weight_value(graph, layer, "variance");
    return emit_normalize(graph, normalize_of(layer), call->inputs[0], mean, variance);
}

static const float *weight_data(const Layer *layer, const char *role)
{
    const Weight *weight = layer_weight(layer, role);
    return weight ? weight->data : NULL;
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Normalize normalize = normalize_of(layer);
    float *means, *stddevs;
    OnnxValue *mean = onnx_tensor(onnx, "constant", features_of(layer), &means);
    OnnxValue *deviation = onnx_tensor(onnx, "constant", features_of(layer), &stddevs);
    normalize_statistics(&normalize, weight_data(layer, "mean"), weight_data(layer, "variance"),
                         means, stddevs);
    OnnxValue *x = onnx_channels_last(onnx, inputs[0]);
    if (normalize.invert)
        return ONNX_OP(onnx, "Add", ONNX_OP(onnx, "Mul", x, deviation), mean);
    return ONNX_OP(onnx, "Div", ONNX_OP(onnx, "Sub", x, mean), deviation);
}

const LayerType layer_normalization = {
    .component = {.name = "Normalization",
                  .help = "(x - mean) / sqrt(variance), with fixed statistics for each feature.",
                  .options = {.size = sizeof(NormalizationOptions), .fields = fields}},
    .prefix = "normalization",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
