#include "layers/onnx.h"
#include "layers/weights/fields.h"
#include "ops/dense/embedding.h"

typedef struct PositionEmbeddingOptions {
    long sequence_length;
    Component initializer;
} PositionEmbeddingOptions;

/* Positions travel as floats, which count exactly up to 2^24. */
static const Field fields[] = {
    {FIELD(PositionEmbeddingOptions, sequence_length, INT), .range = BETWEEN(1, 1 << 24),
     .help = "the most steps that a sequence may have"},
    {FIELD(PositionEmbeddingOptions, initializer, COMPONENT), .fallback = "glorot_uniform",
     .family = &initializer_family, .help = "what the embeddings start as"},
    {0},
};

static size_t steps_of(const Layer *layer)
{
    return shape_last(shape_without_last(layer->shape));
}

static bool build(Layer *layer, Error *error)
{
    const PositionEmbeddingOptions *options = layer->spec.options;
    const char *source = layer->inputs[0]->name;
    size_t length = (size_t)options->sequence_length;
    if (layer->shape.rank < 2)
        return fail_layer(error, layer, "from",
                          "PositionEmbedding takes [steps, features], but '%s' is %s; let it read "
                          "the Embedding of the tokens, and Add the two",
                          source, format_shape(layer->shape).text);
    if (steps_of(layer) > length)
        return fail_layer(error, layer, "sequence_length",
                          "sequence_length is %zu, but '%s' has %zu steps; raise it", length,
                          source, steps_of(layer));
    layer_add_weight(layer, (Weight){.role = "embeddings",
                                     .shape = SHAPE(length, shape_last(layer->shape)),
                                     .options = {.initializer = options->initializer}});
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    (void)call;
    Value *positions = emit_positions(graph, shape_without_last(layer->shape));
    return emit_embedding(graph, positions, layer_weight_value(graph, layer, "embeddings"));
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *table = onnx_weight(onnx, layer, "embeddings");
    OnnxValue *start = onnx_integers(onnx, INTEGERS(0));
    OnnxValue *end = onnx_integers(onnx, INTEGERS((int64_t)steps_of(layer)));
    OnnxValue *used = ONNX_OP(onnx, "Slice", table, start, end);
    OnnxValue *shape = ONNX_OP(onnx, "Shape", onnx_channels_last(onnx, inputs[0]));
    return ONNX_OP(onnx, "Expand", used, shape);
}

const LayerType layer_position_embedding = {
    .component = {.name = "PositionEmbedding",
                  .help = "KerasHub's: a learnt vector for each step, in the shape of its input, "
                          "whose values it ignores. Add the two.",
                  .options = {.size = sizeof(PositionEmbeddingOptions), .fields = fields}},
    .prefix = "position_embedding",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
