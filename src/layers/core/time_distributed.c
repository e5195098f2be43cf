/* A layer that works on the last axis already treats each step by itself. So the wrapper lends it
 * the whole sequence, and takes over its shape, its weights and its traits. */
#include "layers/layer.h"
#include "layers/registry.h"
#include "ops/shape/reshape.h"

typedef struct TimeDistributedOptions {
    Component layer;
} TimeDistributedOptions;

static const Field fields[] = {
    {FIELD(TimeDistributedOptions, layer, COMPONENT), .family = &layer_family,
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

static bool works_on_last_axis(const Layer *inner)
{
    static const char *const types[] = {"Dense",   "Activation", "ReLU", "LeakyReLU", "Softmax",
                                        "Dropout", "GaussianNoise", "BatchNormalization",
                                        "LayerNormalization"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(layer_type_name(inner), types[i]))
            return true;
    return false;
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
    static const char *const refused[] = {"axis", "noise_shape", "from", "input_shape"};
    if (layer->shape.rank < 2)
        return fail_layer(error, layer, NULL,
                          "TimeDistributed takes [steps, features], but '%s' is %s; use %s by itself",
                          layer->inputs[0]->name, format_shape(layer->shape).text,
                          layer_type_name(inner));
    if (!works_on_last_axis(inner))
        return fail_layer(error, layer, "layer",
                          "TimeDistributed cannot wrap %s; it takes Dense, an activation, Dropout, "
                          "GaussianNoise, BatchNormalization or LayerNormalization",
                          layer_type_name(inner));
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
    inner.trainable &= ((const LayerCommon *)inner.spec.common)->trainable;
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
