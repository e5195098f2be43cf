#include "formats/onnx/builder.h"
#include "layers/axes.h"
#include "ops/layer_rng.h"

enum { WHITE = 255 };

typedef struct Options {
    List factor; /* of double */
    long seed;
} Options;

static const Field fields[] = {
    {FIELD(Options, factor, LIST),
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},
     .help = "f for a gain in [1 - f, 1 + f], or [lower, upper] for [1 - lower, 1 + upper]"},
    SEED_FIELD(Options),
    {0},
};

/* One of a task's images, with a row for each pixel. */
static Matrix image_of(Matrix batch, const Task *task, size_t sample)
{
    batch.rows /= task->samples.count;
    batch.data = matrix_row(batch, sample * batch.rows);
    return batch;
}

/* out = (x - mean) gain + mean, with each channel's mean. This map is its own transpose. */
static void stretch(const Task *task, size_t sample, Matrix out, Matrix x)
{
    const Options *options = task->node->params;
    Random random = {.key = task_seeded_key(task, sample, options->seed)};
    double gain = random_between(&random, 1 - LIST_AT(options->factor, double, 0),
                                 1 + LIST_AT(options->factor, double, options->factor.count - 1));
    float *means = task->scratch, *gains = means + x.columns;
    for (size_t j = 0; j < x.columns; j++)
        gains[j] = (float)gain;
    task->kernels->column_sums(means, (CenteredMatrix){x, NULL}, (CenteredMatrix){0},
                               1 / (float)x.rows, false);
    task->kernels->affine(out, (CenteredMatrix){x, means}, gains, means, (Matrix){0}, NULL);
}

static void contrast(const Task *task)
{
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        Matrix y = image_of(task_out(task, 0), task, sample);
        stretch(task, sample, y, image_of(task_in(task, 0), task, sample));
        for (size_t i = 0; i < y.rows * y.columns; i++)
            y.data[i] = y.data[i] < 0 ? 0 : y.data[i] > WHITE ? WHITE : y.data[i];
    }
}

static void contrast_gradient(const Task *task)
{
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        const float *dy = image_of(task_in(task, 0), task, sample).data;
        const float *y = image_of(task_in(task, 1), task, sample).data;
        Matrix dx = image_of(task_out(task, 0), task, sample);
        for (size_t i = 0; i < dx.rows * dx.columns; i++)
            dx.data[i] = y[i] > 0 && y[i] < WHITE ? dy[i] : 0;
        stretch(task, sample, dx, dx);
    }
}

static const Op op_contrast_gradient = {.name = "contrast_gradient", .run = contrast_gradient};

static Value *emit(Graph *graph, const Op *op, const Options *options, Values inputs)
{
    Node *node = graph_node(graph, op, BY_SAMPLES, options, inputs);
    node->scratch = 2 * shape_last(inputs.items[0]->shape);
    return node_batch_output(graph, node, inputs.items[0]->shape);
}

static void derive(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0],
                       emit(graph, &op_contrast_gradient, node->params, VALUES(dy, node->out[0])));
}

static const Op op_contrast = {.name = "contrast", .run = contrast, .derive = derive};

static bool build(Layer *layer, Error *error)
{
    const List *factor = &((const Options *)layer->spec.options)->factor;
    layer->varies = layer->affine = true;
    if (factor->count < 1 || factor->count > 2 || LIST_AT(*factor, double, 0) > 1)
        return fail_layer(
            error, layer, "factor",
            "factor is a number up to 1, or a pair [lower, upper] with lower up to 1");
    return layer_reads_images(layer, error);
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    return graph->training ? emit(graph, &op_contrast, layer->spec.options, VALUES(inputs[0]))
                           : inputs[0];
}

const LayerType layer_random_contrast = {
    .component = {"RandomContrast",
                  NULL,
                  "In training, scales each channel about its mean, and clips to [0, 255].",
                  {sizeof(Options), .fields = fields}},
    .prefix = "random_contrast",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
};
