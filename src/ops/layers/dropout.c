#include "onnx/builder.h"
#include "ops/broadcast.h"
#include "ops/chance.h"
#include "ops/copy.h"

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

/* Writes a factor for each of `columns`, and on to the end of a panel. An element takes 16 random
 * bits, so the rate is met to within 2^-17. */
static void draw_mask(float *restrict mask, const Task *task, size_t sample, Span columns)
{
    enum { PER_WORD = sizeof(uint64_t) / sizeof(uint16_t) };
    const Options *options = task->node->params;
    uint64_t key = task_seeded_key(task, sample, options->seed);
    int32_t least_kept = (int32_t)(options->rate * (UINT16_MAX + 1) + 0.5);
    float scale = (float)(1 / (1 - options->rate));
    /* In two passes, so that no vector load waits for the narrower stores that it is made of. */
    char *bits = (char *)(mask + round_up(columns.count, PANEL));
    for (size_t i = 0; i < round_up(columns.count, PANEL) / PER_WORD; i++) {
        uint64_t word = random_at(key, columns.first / PER_WORD + i);
        memcpy(bits + i * sizeof word, &word, sizeof word);
    }
    for (size_t j = 0; j < columns.count; j += PANEL) {
        uint16_t draws[PANEL];
        memcpy(draws, bits + j * sizeof *draws, sizeof draws);
        for (size_t k = 0; k < PANEL; k++)
            mask[j + k] = (float)(draws[k] >= least_kept) * scale;
    }
}

/* With no input, puts out the mask itself. */
static void dropout(const Task *task)
{
    Block x = task_flat_in(task, 0), y = task_flat_out(task, 0);
    Span columns = task_columns(task, shape_size(task->node->out[0]->shape));
    Block mask = {task->scratch, 1, columns.count, 0};
    for (size_t i = 0; i < y.rows; i++) {
        draw_mask(mask.data, task, i, columns);
        if (x.data)
            task->kernels->multiply((Block){block_row(y, i), 1, y.columns, 0},
                                    (Block){block_row(x, i), 1, x.columns, 0}, mask);
        else
            memcpy(block_row(y, i), mask.data, y.columns * sizeof *y.data);
    }
}

static void derive(Graph *graph, const Node *node, Value *dy);

static const Op op_dropout = {.name = "dropout", .run = dropout, .derive = derive};

static Value *emit_dropout(Graph *graph, const Options *options, Value *x, Shape shape)
{
    Node *node =
        graph_node(graph, &op_dropout, x ? value_split(x) : BY_SAMPLES, options, VALUES(x));
    node->scratch = round_up(shape_size(shape), PANEL) / 2 * 3; /* the mask, then its bits */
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
                              shape_brief(layer->shape).text);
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
