/* Activations as layers of their own. */
#include "layers/onnx.h"
#include "layers/options.h"

static Value *lower_named(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_activation(graph, layer->activation, call->inputs[0]);
}

static OnnxValue *named_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_activation(onnx, layer->activation, inputs[0]);
}

typedef struct ActivationOptions {
    Activation activation;
} ActivationOptions;

static const Field named_fields[] = {
    {FIELD(ActivationOptions, activation, CHOICE), .choices = activation_names,
     .help = "the function"},
    {0},
};

static bool build_named(Layer *layer, Error *error)
{
    (void)error;
    layer_ends_with(layer, ((const ActivationOptions *)layer->spec.options)->activation);
    layer->is_identity = layer->activation == ACTIVATION_LINEAR;
    if (layer->is_identity)
        layer->range = layer->inputs[0]->range;
    return true;
}

const LayerType layer_activation = {
    .component = {.name = "Activation",
                  .help = "Applies a function by its name.",
                  .options = {.size = sizeof(ActivationOptions), .fields = named_fields}},
    .prefix = "activation",
    .keeps_mask = true,
    .build = build_named,
    .lower = lower_named,
    .onnx = named_to_onnx,
};

typedef struct SoftmaxOptions {
    long axis;
} SoftmaxOptions;

static const Field softmax_fields[] = {
    {FIELD(SoftmaxOptions, axis, INT), .fallback = "-1",
     .help = "the axis of the classes, which must be the last"},
    {0},
};

static bool build_softmax(Layer *layer, Error *error)
{
    long axis = ((const SoftmaxOptions *)layer->spec.options)->axis;
    if (axis != -1 && axis != (long)layer->shape.rank)
        return fail_layer(error, layer, "axis", "only the last axis can hold the classes; use -1");
    layer_ends_with(layer, ACTIVATION_SOFTMAX);
    return true;
}

const LayerType layer_softmax = {
    .component = {.name = "Softmax",
                  .help = "Turns the last axis into probabilities.",
                  .options = {.size = sizeof(SoftmaxOptions), .fields = softmax_fields}},
    .prefix = "softmax",
    .keeps_mask = true,
    .build = build_softmax,
    .lower = lower_named,
    .onnx = named_to_onnx,
};
