#include "ops/pool/global_pooling.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

/* One sample of a batch that is seen as `samples`, with a row for each place. */
static Matrix places_of(Matrix samples, size_t sample, size_t channels)
{
    return matrix_dense(matrix_row(samples, sample), samples.columns / channels, channels);
}

static void global_max(const Task *task)
{
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        task->kernels->column_maxima(matrix_row(y, i), places_of(x, i, y.columns));
}

static void global_max_gradient(const Task *task)
{
    Matrix x = task_flat_in(task, GLOBAL_MAX_X), y = task_flat_in(task, GLOBAL_MAX_Y);
    Matrix dy = task_flat_in(task, GLOBAL_MAX_DY), dx = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        task->kernels->column_maxima_backward(places_of(dx, i, y.columns), matrix_row(dy, i),
                                              places_of(x, i, y.columns), matrix_row(y, i));
}

const Op op_global_max_gradient = {
    .name = "global_max_gradient",
    .run = global_max_gradient,
    .inputs = {[GLOBAL_MAX_DY] = REQUIRED(SAMPLES),
               [GLOBAL_MAX_X] = REQUIRED(SAMPLES),
               [GLOBAL_MAX_Y] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void global_max_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_global_max_gradient,
                        VALUES([GLOBAL_MAX_DY] = node_dy(node), [GLOBAL_MAX_X] = node->in[OP_INPUT],
                               [GLOBAL_MAX_Y] = node->out[OP_OUTPUT]));
}

static const Op op_global_max = {
    .name = "global_max",
    .run = global_max,
    .backward = global_max_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_global_max(Graph *graph, Value *x, Shape shape)
{
    Node *node = graph_node(graph, &op_global_max, BY_SAMPLES, NULL, VALUES(x));
    return node_batch_output(graph, node, shape);
}

float masked_mean_share(const float *mask, size_t steps)
{
    size_t kept = 0;
    for (size_t step = 0; step < steps; step++)
        kept += mask[step] != 0;
    return 1 / (float)size_max(kept, 1);
}

/* The steps from `first` on that are all kept, or all masked. */
static size_t count_alike(const float *mask, size_t first, size_t steps)
{
    size_t end = first + 1;
    while (end < steps && mask[end] == mask[first])
        end++;
    return end - first;
}

static void masked_mean(const Task *task)
{
    Matrix x = task_flat_in(task, MEAN_SOURCE), masks = task_flat_in(task, MEAN_MASK);
    Matrix y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++) {
        Matrix steps = places_of(x, i, y.columns);
        const float *mask = matrix_row(masks, i);
        float *mean = matrix_row(y, i), share = masked_mean_share(mask, steps.rows);
        memset(mean, 0, y.columns * sizeof *mean);
        for (size_t first = 0, count; first < steps.rows; first += count) {
            count = count_alike(mask, first, steps.rows);
            CenteredMatrix run = {.block = matrix_rows(steps, first, count)};
            if (mask[first] != 0)
                task->kernels->column_sums(mean, run, (CenteredMatrix){0}, share, true);
        }
    }
}

static void masked_mean_gradient(const Task *task)
{
    Matrix dy = task_flat_in(task, MEAN_SOURCE), masks = task_flat_in(task, MEAN_MASK);
    Matrix dx = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < dy.rows; i++) {
        Matrix steps = places_of(dx, i, dy.columns);
        const float *mask = matrix_row(masks, i);
        float share = masked_mean_share(mask, steps.rows);
        for (size_t first = 0, count; first < steps.rows; first += count) {
            count = count_alike(mask, first, steps.rows);
            task->kernels->rescale(matrix_rows(steps, first, count),
                                   matrix_broadcast(matrix_row(dy, i), count, dy.columns),
                                   share * mask[first], 0);
        }
    }
}

const Op op_masked_mean_gradient = {
    .name = "masked_mean_gradient",
    .run = masked_mean_gradient,
    .inputs = {[MEAN_SOURCE] = REQUIRED(SAMPLES), [MEAN_MASK] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void masked_mean_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_masked_mean_gradient,
                        VALUES(node_dy(node), node->in[MEAN_MASK]));
}

const Op op_masked_mean = {
    .name = "masked_mean",
    .run = masked_mean,
    .backward = masked_mean_backward,
    .inputs = {[MEAN_SOURCE] = REQUIRED(SAMPLES), [MEAN_MASK] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_masked_mean(Graph *graph, Value *x, Value *mask, Shape shape)
{
    Node *node = graph_node(graph, &op_masked_mean, BY_SAMPLES, NULL, VALUES(x, mask));
    return node_batch_output(graph, node, shape);
}
