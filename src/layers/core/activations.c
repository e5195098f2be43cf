/* Activations as layers of their own. */
#include "ops/elementwise/activation.h"

/* Those that Layer.activation describes in full. */

static Value *lower_named(Graph *graph, const Layer *layer, Value *const *inputs)
{
    return emit_activation(graph, layer->activation, inputs[0]);
}

static OnnxValue *named_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return activation_to_onnx(onnx, layer->activation, inputs[0]);
}

typedef struct Named {
    Activation activation;
} Named;

static const Field named_fields[] = {
    {FIELD(Named, activation, CHOICE), .choices = activation_names, .help = "the function"},
    {0},
};

static bool build_named(Layer *layer, Error *error)
{
    (void)error;
    layer_ends_with(layer, ((const Named *)layer->spec.options)->activation);
    return true;
}

const LayerType layer_activation = {
    .component = {"Activation",
                  NULL,
                  "Applies a function by its name.",
                  {sizeof(Named), .fields = named_fields}},
    .prefix = "activation",
    .build = build_named,
    .lower = lower_named,
    .onnx = named_to_onnx,
};

typedef struct Softmax {
    long axis;
} Softmax;

static const Field softmax_fields[] = {
    {FIELD(Softmax, axis, INT), .fallback = "-1",
     .help = "the axis of the classes, which must be the last"},
    {0},
};

static bool build_softmax(Layer *layer, Error *error)
{
    long axis = ((const Softmax *)layer->spec.options)->axis;
    layer_ends_with(layer, ACTIVATION_SOFTMAX);
    return axis == -1 || axis == (long)layer->shape.rank ||
           fail_layer(error, layer, "axis", "only the last axis can hold the classes; use -1");
}

const LayerType layer_softmax = {
    .component = {"Softmax",
                  NULL,
                  "Turns the last axis into probabilities.",
                  {sizeof(Softmax), .fields = softmax_fields}},
    .prefix = "softmax",
    .build = build_softmax,
    .lower = lower_named,
    .onnx = named_to_onnx,
};
