#include "ops/image/brightness.h"

#include "graph/autodiff.h"

static void forward(const Task *task)
{
    const RandomBrightness *brightness = task->node->params;
    const float black = brightness->black, white = brightness->white;
    Matrix images = task_flat_in(task, OP_INPUT), results = task_flat_out(task, OP_OUTPUT);
    for (size_t sample = 0; sample < images.rows; sample++) {
        Random random = {.key = layer_rng_key(&brightness->rng, task, sample)};
        float shift =
            (float)random_between(&random, brightness->least_shift, brightness->greatest_shift);
        const float *x = matrix_row(images, sample);
        float *y = matrix_row(results, sample);
        for (size_t i = 0; i < images.columns; i++) {
            float shifted = x[i] + shift, above_black = shifted < black ? black : shifted;
            y[i] = above_black > white ? white : above_black;
        }
    }
}

static void gradient(const Task *task)
{
    const RandomBrightness *brightness = task->node->params;
    Matrix out = task_flat_out(task, OP_OUTPUT);
    for (size_t sample = 0; sample < out.rows; sample++) {
        const float *dy = matrix_row(task_flat_in(task, BACKWARD_DY), sample);
        const float *y = matrix_row(task_flat_in(task, BACKWARD_SAVED), sample);
        float *dx = matrix_row(out, sample);
        for (size_t i = 0; i < out.columns; i++)
            dx[i] = y[i] > brightness->black && y[i] < brightness->white ? dy[i] : 0;
    }
}

static const Op op_brightness_gradient = {
    .name = "brightness_gradient",
    .run = gradient,
    .inputs = {[BACKWARD_DY] = REQUIRED(SAMPLES), [BACKWARD_SAVED] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_brightness_gradient,
                        VALUES(node_dy(node), node->out[OP_OUTPUT]));
}

static const Op op_brightness = {
    .name = "brightness",
    .run = forward,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_random_brightness(Graph *graph, RandomBrightness brightness, Value *x)
{
    const RandomBrightness *params = pool_copy(graph->pool, &brightness, sizeof brightness);
    Node *node = graph_node(graph, &op_brightness, BY_SAMPLES, params, VALUES(x));
    return node_batch_output(graph, node, x->shape);
}
