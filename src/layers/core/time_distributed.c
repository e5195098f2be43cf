/* A layer that works on the last axis already treats each step by itself. So the wrapper lends it
 * the whole sequence, and takes over its shape, its weights and its traits. */
#include "layers/layer.h"
#include "ops/shape/reshape.h"

typedef struct TimeDistributedOptions {
    Component layer;
} TimeDistributedOptions;

typedef struct StepwiseCommon {
    const char *name;
    bool trainable;
} StepwiseCommon;

extern const LayerType layer_dense, layer_activation, layer_relu, layer_leaky_relu, layer_softmax,
    layer_dropout, layer_gaussian_noise, layer_batch_normalization, layer_layer_normalization;

static const Field stepwise_fields[] = {
    {FIELD(StepwiseCommon, name, TEXT), .fallback = "null",
     .help = "a label, as in Keras; weights go by the wrapper's name"},
    {FIELD(StepwiseCommon, trainable, BOOL), .fallback = "true", .help = "let its weights change"},
    {0},
};

/* The layers that work on the last axis. */
static const Family stepwise_family = {
    .noun = "stepwise layer",
    .types = (const ComponentType *const[]){&layer_dense.component, &layer_activation.component,
                                            &layer_relu.component, &layer_leaky_relu.component,
                                            &layer_softmax.component, &layer_dropout.component,
                                            &layer_gaussian_noise.component,
                                            &layer_batch_normalization.component,
                                            &layer_layer_normalization.component, NULL},
    .common = {.size = sizeof(StepwiseCommon), .fields = stepwise_fields},
};

static const Field fields[] = {
    {FIELD(TimeDistributedOptions, layer, COMPONENT), .family = &stepwise_family,
     .help = "one that works on the last axis: Dense, an activation, Dropout, GaussianNoise or "
             "a batch or layer norm"},
    {0},
};

static Layer inner_of(const Layer *layer)
{
    Layer inner = *layer;
    inner.spec = ((const TimeDistributedOptions *)layer->spec.options)->layer;
    inner.type = (const LayerType *)inner.spec.type;
    return inner;
}

/* Whether an option says more than its default does, which for an axis is the last. */
static bool is_set(const Layer *inner, const char *key)
{
    const Tree *option = tree_get(inner->spec.written, key);
    if (!option || option->kind == TREE_NULL)
        return false;
    if (option->count == 1)
        option = option->entries[0].value;
    return !option->text || !text_equal(option->text, "-1");
}

static bool check_inner(const Layer *layer, const Layer *inner, Error *error)
{
    static const char *const refused[] = {"axis", "noise_shape"};
    if (layer->shape.rank < 2)
        return fail_layer(
            error, layer, NULL,
            "TimeDistributed takes [steps, features], but '%s' is %s; use %s by itself",
            layer->inputs[0]->name, format_shape(layer->shape).text, layer_type_name(inner));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (is_set(inner, refused[i]))
            return fail_layer(error, inner, refused[i],
                              "the layer inside TimeDistributed cannot take '%s'; leave it out",
                              refused[i]);
    /* Whether a batch norm is fused goes by the rank, which would be that of one step. */
    if (layer->shape.rank > 2 && tree_flag(inner->spec.resolved, "fused"))
        return fail_layer(error, layer, "layer",
                          "in TimeDistributed on %s, BatchNormalization needs fused: false",
                          format_shape(layer->shape).text);
    return true;
}

static bool build(Layer *layer, Error *error)
{
    Layer inner = inner_of(layer);
    if (!check_inner(layer, &inner, error))
        return false;
    inner.trainable &= ((const StepwiseCommon *)inner.spec.common)->trainable;
    inner.range = layer_default_range(&inner);
    if (inner.type->build && !inner.type->build(&inner, error))
        return false;
    inner.type = layer->type;
    inner.spec = layer->spec;
    *layer = inner;
    /* Keras reshapes the result, which makes another tensor of it. */
    layer->is_identity = false;
    layer->forgets_logits = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    Layer inner = inner_of(layer);
    return emit_reshape(graph, inner.type->lower(graph, &inner, call), layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Layer inner = inner_of(layer);
    return inner.type->onnx(onnx, &inner, inputs);
}

const LayerType layer_time_distributed = {
    .component = {.name = "TimeDistributed",
                  .help = "Applies one layer to each step of a sequence.",
                  .options = {.size = sizeof(TimeDistributedOptions), .fields = fields}},
    .prefix = "time_distributed",
    .keeps_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
