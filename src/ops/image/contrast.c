#include "ops/image/contrast.h"

#include "graph/autodiff.h"

enum { WHITE = 255 };

/* One of a task's images, with a row for each pixel. */
static Matrix image_of(Matrix batch, const Task *task, size_t sample)
{
    size_t pixels = batch.rows / task->samples.count;
    return matrix_rows(batch, sample * pixels, pixels);
}

/* out = (x - mean) gain + mean, with each channel's mean. This map is its own transpose. */
static void stretch(const Task *task, size_t sample, Matrix out, Matrix x)
{
    const RandomContrast *contrast = task->node->params;
    Random random = {.key = layer_rng_key(&contrast->rng, task, sample)};
    double gain = random_between(&random, contrast->least_gain, contrast->greatest_gain);
    float *means = task->scratch, *gains = means + x.columns;
    for (size_t j = 0; j < x.columns; j++)
        gains[j] = (float)gain;
    task->kernels->column_sums(means, (CenteredMatrix){x, NULL}, (CenteredMatrix){0},
                               1 / (float)x.rows, false);
    task->kernels->affine(out, &(Affine){.x = {x, means}, .scale = gains, .shift = means});
}

static void forward(const Task *task)
{
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        Matrix y = image_of(task_out(task, OP_OUTPUT), task, sample);
        stretch(task, sample, y, image_of(task_in(task, OP_INPUT), task, sample));
        for (size_t i = 0; i < y.rows * y.columns; i++) {
            float above_black = y.data[i] < 0 ? 0 : y.data[i];
            y.data[i] = above_black > WHITE ? WHITE : above_black;
        }
    }
}

static void gradient(const Task *task)
{
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        const float *dy = image_of(task_in(task, BACKWARD_DY), task, sample).data;
        const float *y = image_of(task_in(task, BACKWARD_SAVED), task, sample).data;
        Matrix dx = image_of(task_out(task, OP_OUTPUT), task, sample);
        for (size_t i = 0; i < dx.rows * dx.columns; i++)
            dx.data[i] = y[i] > 0 && y[i] < WHITE ? dy[i] : 0;
        stretch(task, sample, dx, dx);
    }
}

static const Op op_contrast_gradient = {
    .name = "contrast_gradient",
    .run = gradient,
    .inputs = {[BACKWARD_DY] = REQUIRED(SAMPLES), [BACKWARD_SAVED] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void backward(Graph *graph, const Node *node)
{
    Node *back = emit_input_gradient(graph, node, &op_contrast_gradient,
                                     VALUES(node_dy(node), node->out[OP_OUTPUT]));
    back->scratch = node->scratch;
}

static const Op op_contrast = {
    .name = "contrast",
    .run = forward,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_random_contrast(Graph *graph, RandomContrast contrast, Value *x)
{
    const RandomContrast *params = pool_copy(graph->pool, &contrast, sizeof contrast);
    Node *node = graph_node(graph, &op_contrast, BY_SAMPLES, params, VALUES(x));
    node->scratch = 2 * shape_last(x->shape); /* a mean and a gain for each channel */
    return node_batch_output(graph, node, x->shape);
}
