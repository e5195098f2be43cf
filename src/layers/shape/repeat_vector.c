#include "layers/onnx.h"
#include "ops/shape/broadcast.h"

typedef struct RepeatVectorOptions {
    long n;
} RepeatVectorOptions;

static const Field fields[] = {
    {FIELD(RepeatVectorOptions, n, INT), .range = AT_LEAST(1), .help = "the number of steps"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const RepeatVectorOptions *options = layer->spec.options;
    if (layer->shape.rank != 1)
        return fail_layer(error, layer, NULL,
                          "RepeatVector takes a vector, but '%s' is %s; flatten or pool it first",
                          layer->inputs[0]->name, format_shape(layer->shape).text);
    layer->shape = SHAPE((size_t)options->n, shape_last(layer->shape));
    layer->affine = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_broadcast(graph, call->inputs[0], layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_broadcast(onnx, inputs[0], layer->inputs[0]->shape, layer->shape);
}

const LayerType layer_repeat_vector = {
    .component = {.name = "RepeatVector",
                  .help = "Makes a sequence that has the same vector at every step.",
                  .options = {.size = sizeof(RepeatVectorOptions), .fields = fields}},
    .prefix = "repeat_vector",
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
