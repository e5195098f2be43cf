#include "formats/onnx/builder.h"
#include "ops/layer_rng.h"
#include "ops/shape/broadcast.h"
#include "ops/shape/reshape.h"

typedef struct Options {
    double rate;
    List noise_shape; /* of long */
    long seed;
} Options;

static const Field fields[] = {
    {FIELD(Options, rate, NUMBER), .range = FROM_UP_TO(0, 1), .help = "the share to drop"},
    {FIELD(Options, noise_shape, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_INT, .fallback = "null", .range = AT_LEAST(1)},
     .help = "the mask's shape, batch first: 1 shares it along an axis, as in [null, 1, 1, null]"},
    SEED_FIELD(Options),
    {0},
};

/* With no input, puts out the mask itself. */
static void dropout(const Task *task)
{
    const Options *options = task->node->params;
    Matrix x = task_flat_in(task, 0), y = task_flat_out(task, 0);
    Span columns = task_columns(task, shape_size(task->node->out[0]->shape));
    DropoutMask dropping = {.first = (uint32_t)columns.first,
                            .threshold = (uint32_t)ldexp(options->rate, 32),
                            .scale = (float)(1 / (1 - options->rate))};
    for (size_t i = 0; i < y.rows; i++) {
        dropping.key = task_seeded_key(task, i, options->seed);
        task->kernels->dropout(matrix_row(y, i), x.data ? matrix_row(x, i) : NULL, y.columns,
                               dropping);
    }
}

static void derive(Graph *graph, const Node *node, Value *dy);

static const Op op_dropout = {.name = "dropout", .run = dropout, .derive = derive};

static Value *emit_dropout(Graph *graph, const Options *options, Value *x, Shape shape)
{
    Node *node =
        graph_node(graph, &op_dropout, x ? value_split(x) : BY_SAMPLES, options, VALUES(x));
    return node_batch_output(graph, node, shape);
}

/* Drawing the mask again costs less than keeping it. */
static void derive(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0], emit_dropout(graph, node->params, dy, dy->shape));
}

static Shape mask_shape(const Layer *layer)
{
    const List *noise = &((const Options *)layer->spec.options)->noise_shape;
    Shape shape = layer->shape;
    for (size_t i = 1; i < noise->count; i++)
        if (LIST_AT(*noise, long, i) == 1)
            shape.dims[i - 1] = 1;
    return shape;
}

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    const List *noise = &options->noise_shape;
    layer->affine = true;
    layer->varies = options->rate > 0;
    if (!noise->count)
        return true;
    bool fits = noise->count == 1 + layer->shape.rank && LIST_AT(*noise, long, 0) == FIELD_NO_INT;
    for (size_t i = 1; fits && i < noise->count; i++) {
        long extent = LIST_AT(*noise, long, i);
        fits = extent == FIELD_NO_INT || extent == 1 || (size_t)extent == layer->shape.dims[i - 1];
    }
    return fits || fail_layer(error, layer, "noise_shape",
                              "noise_shape must be null for the batch, then null or 1 for each "
                              "axis of %s",
                              format_shape(layer->shape).text);
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const Options *options = layer->spec.options;
    if (!graph->training || !layer->varies)
        return emit_reshape(graph, inputs[0], layer->shape);
    if (shape_equal(mask_shape(layer), layer->shape))
        return emit_dropout(graph, options, inputs[0], layer->shape);
    Value *mask = emit_dropout(graph, options, NULL, mask_shape(layer));
    return emit_multiply(graph, inputs[0], emit_broadcast(graph, mask, layer->shape));
}

const LayerType layer_dropout = {
    .component = {"Dropout",
                  NULL,
                  "In training, zeroes a random share of the elements and scales up the rest.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "dropout",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
};
