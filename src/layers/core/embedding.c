#include "formats/onnx/builder.h"
#include "graph/task.h"
#include "layers/weights/fields.h"

typedef struct Options {
    long input_dim, output_dim, input_length;
    WeightOptions embeddings;
} Options;

/* Indices travel as floats, which count exactly up to 2^24. */
static const Field fields[] = {
    {FIELD(Options, input_dim, INT), .range = BETWEEN(1, 1 << 24),
     .help = "the size of the vocabulary: the largest index plus one"},
    {FIELD(Options, output_dim, INT), .range = AT_LEAST(1), .help = "the length of each vector"},
    WEIGHT_FIELDS(Options, embeddings, "uniform"),
    {FIELD(Options, input_length, INT), .fallback = "null", .range = AT_LEAST(1),
     .help = "if given, the number of indices that a sample must have"},
    {0},
};

/* The data has been held to Layer.index_limit. */
static void look_up(const Task *task)
{
    Matrix indices = task_flat_in(task, 0), table = task_in(task, 1), y = task_flat_out(task, 0);
    for (size_t i = 0; i < indices.rows; i++)
        for (size_t j = 0; j < indices.columns; j++)
            memcpy(matrix_row(y, i) + j * table.columns,
                   matrix_row(table, (size_t)matrix_row(indices, i)[j]),
                   table.columns * sizeof *y.data);
}

/* Each shard sees the whole batch and owns some rows of the table, so none needs a copy of it. */
static void add_to_rows(const Task *task)
{
    Matrix indices = task_flat_in(task, 0), dy = task_flat_in(task, 1), table = task_out(task, 0);
    Span own = span_share(table.rows, 1, task->shard, task->shards);
    memset(matrix_row(table, own.first), 0, own.count * table.columns * sizeof *table.data);
    for (size_t i = 0; i < indices.rows; i++) {
        for (size_t j = 0; j < indices.columns; j++) {
            size_t index = (size_t)matrix_row(indices, i)[j];
            Matrix sum = {matrix_row(table, index), 1, table.columns, 0};
            Matrix term = {matrix_row(dy, i) + j * table.columns, 1, table.columns, 0};
            if (index >= own.first && index < own.first + own.count)
                task->kernels->add(sum, sum, term);
        }
    }
}

static const Op op_embedding_gradient = {.name = "embedding_gradient",
                                         .run = add_to_rows,
                                         .whole_in = ALL_OPERANDS,
                                         .whole_out = ALL_OPERANDS};

static void derive(Graph *graph, const Node *node, Value *dy)
{
    Value *table = node->in[1];
    Node *sum =
        graph_node(graph, &op_embedding_gradient, BY_FEATURES, NULL, VALUES(node->in[0], dy));
    graph_add_gradient(graph, table, node_batch_sum(graph, sum, table->shape, table->layout));
}

static const Op op_embedding = {.name = "embedding", .run = look_up, .derive = derive};

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    Layer *source = layer->inputs[0];
    size_t rows = (size_t)options->input_dim, width = (size_t)options->output_dim;
    if (source->type)
        return fail_layer(error, layer, "from",
                          "an Embedding reads indices straight from an input of the model, not "
                          "from '%s'; give them an entry in model.inputs, and name it in 'from'",
                          source->name);
    if (options->input_length > 0 && (size_t)options->input_length != shape_size(source->shape))
        return fail_layer(error, layer, "input_length",
                          "input_length is %ld, but '%s' is %s; leave it out",
                          options->input_length, source->name, format_shape(source->shape).text);
    if (layer->shape.rank == MAX_RANK)
        return fail_layer(error, layer, NULL, "its output would have more than %d axes", MAX_RANK);
    layer->shape.dims[layer->shape.rank++] = width;
    source->index_limit = source->index_limit ? size_min(source->index_limit, rows) : rows;
    layer_add_weight(layer,
                     (Weight){"embeddings", SHAPE(rows, width), .options = options->embeddings});
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    Value *table = graph_weight(graph, "embeddings");
    Node *node = graph_node(graph, &op_embedding, BY_SAMPLES, NULL, VALUES(inputs[0], table));
    return node_batch_output(graph, node, layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    (void)layer;
    OnnxValue *indices = ONNX_OP(onnx, "Cast", inputs[0]);
    onnx_set_int(onnx, "to", ONNX_INT64);
    return ONNX_OP(onnx, "Gather", onnx_weight(onnx, "embeddings"), indices);
}

const LayerType layer_embedding = {
    .component = {"Embedding",
                  NULL,
                  "Replaces each index with a vector that is learnt for it. Gradients are clipped "
                  "after those of a repeated index are summed, whereas Keras clips before.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "embedding",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
