#include "ops/dense/embedding.h"
#include "layers/onnx.h"
#include "layers/weights/fields.h"
#include "ops/shape/mask.h"

typedef struct EmbeddingOptions {
    long input_dim, output_dim, input_length;
    WeightOptions embeddings;
    bool mask_zero;
} EmbeddingOptions;

/* Indices travel as floats, which count exactly up to 2^24. */
static const Field fields[] = {
    {FIELD(EmbeddingOptions, input_dim, INT), .range = BETWEEN(1, 1 << 24), .fallback = "null",
     .help = "the size of the vocabulary: the largest index plus one; by default what the input's "
             "features need"},
    {FIELD(EmbeddingOptions, output_dim, INT), .range = AT_LEAST(1),
     .help = "the length of each vector"},
    WEIGHT_FIELDS(EmbeddingOptions, embeddings, "uniform"),
    {FIELD(EmbeddingOptions, mask_zero, BOOL), .fallback = "false",
     .help = "index 0 is padding, which later layers, losses and metrics skip"},
    {FIELD(EmbeddingOptions, input_length, INT), .fallback = "null", .range = AT_LEAST(1),
     .help = "if given, the number of indices that a sample must have"},
    {0},
};

/* The spec that a run records has the number, so that a checkpoint is built without the data. */
static size_t take_rows_from_data(const Layer *layer)
{
    size_t rows = layer->inputs[0]->index_count;
    const Tree *number =
        tree_scalar(layer->pool, pool_printf(layer->pool, "%zu", rows), layer->place);
    *layer->spec.resolved = *tree_with(layer->pool, layer->spec.resolved, "input_dim", number);
    return rows;
}

static bool build(Layer *layer, Error *error)
{
    const EmbeddingOptions *options = layer->spec.options;
    Layer *source = layer->inputs[0];
    if (source->type)
        return fail_layer(error, layer, "from",
                          "an Embedding reads indices straight from an input of the model, not "
                          "from '%s'; give them an entry in model.inputs, and name it in 'from'",
                          source->name);
    if (options->input_dim < 0 && !source->index_count)
        return fail_layer(error, layer, NULL,
                          "Embedding needs 'input_dim', the largest index plus one, unless the "
                          "training data gives '%s' features with output_mode: int",
                          source->name);
    size_t rows = options->input_dim > 0 ? (size_t)options->input_dim : take_rows_from_data(layer);
    size_t width = (size_t)options->output_dim;
    if (options->input_length > 0 && (size_t)options->input_length != shape_size(source->shape))
        return fail_layer(error, layer, "input_length",
                          "input_length is %ld, but '%s' is %s; leave it out",
                          options->input_length, source->name, format_shape(source->shape).text);
    if (layer->shape.rank == MAX_RANK)
        return fail_layer(error, layer, NULL, "its output would have more than %d axes", MAX_RANK);
    layer->shape.dims[layer->shape.rank++] = width;
    layer->masked = options->mask_zero;
    source->index_limit = source->index_limit ? size_min(source->index_limit, rows) : rows;
    layer_add_weight(layer, (Weight){.role = "embeddings",
                                     .shape = SHAPE(rows, width),
                                     .options = options->embeddings});
    return true;
}

/* The data has been held to Layer.index_limit. */
static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *indices = call->inputs[0];
    if (layer->masked)
        call->mask = emit_mask(graph, indices, 0, indices->shape);
    return emit_embedding(graph, indices, layer_weight_value(graph, layer, "embeddings"));
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *indices = ONNX_OP(onnx, "Cast", inputs[0]);
    onnx_set_int(onnx, "to", ONNX_INT64);
    OnnxValue *y = ONNX_OP(onnx, "Gather", onnx_weight(onnx, layer, "embeddings"), indices);
    return layer->masked ? onnx_with_mask(layer, y, onnx_differs(onnx, inputs[0], 0)) : y;
}

const LayerType layer_embedding = {
    .component = {.name = "Embedding",
                  .help = "Replaces each index with a vector that is learnt for it.",
                  .options = {.size = sizeof(EmbeddingOptions), .fields = fields}},
    .prefix = "embedding",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
