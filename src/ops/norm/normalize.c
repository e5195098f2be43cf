#include "ops/norm/normalize.h"

#include <assert.h>

#include "graph/autodiff.h"
#include "graph/task.h"

#define LEAST_STDDEV 1e-7F

enum { NORMALIZE_X, NORMALIZE_MEAN, NORMALIZE_VARIANCE };

static float statistic_at(const float *weight, Statistic constant, size_t feature)
{
    return weight ? weight[feature] : (float)constant.numbers[feature % constant.count];
}

void normalize_statistics(const Normalize *normalize, const float *mean, const float *variance,
                          float *means, float *stddevs)
{
    for (size_t j = 0; j < normalize->features; j++) {
        means[j] = statistic_at(mean, normalize->mean, j);
        stddevs[j] = fmaxf(sqrtf(statistic_at(variance, normalize->variance, j)), LEAST_STDDEV);
    }
}

/* A gradient is only scaled, and so goes without the mean. */
static void apply(const Task *task, bool with_mean)
{
    const Normalize *normalize = task->node->params;
    size_t features = normalize->features;
    assert(features > 0);
    float *mean = task->scratch, *scale = mean + features;
    normalize_statistics(normalize, task_in(task, NORMALIZE_MEAN).data,
                         task_in(task, NORMALIZE_VARIANCE).data, mean, scale);
    for (size_t j = 0; !normalize->invert && j < features; j++)
        scale[j] = 1 / scale[j];
    const float *center = with_mean && !normalize->invert ? mean : NULL;
    const float *shift = with_mean && normalize->invert ? mean : NULL;

    Matrix x = task_flat_in(task, NORMALIZE_X), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++) {
        Matrix in = matrix_dense(matrix_row(x, i), x.columns / features, features);
        Matrix out = matrix_dense(matrix_row(y, i), in.rows, features);
        task->kernels->affine(out, &(Affine){.x = {in, center}, .scale = scale, .shift = shift});
    }
}

static void forward(const Task *task)
{
    apply(task, true);
}

static void gradient(const Task *task)
{
    apply(task, false);
}

static const Op op_normalize_gradient = {
    .name = "normalize_gradient",
    .run = gradient,
    .inputs = {[NORMALIZE_X] = REQUIRED(SAMPLES),
               [NORMALIZE_MEAN] = OPTIONAL(WHOLE),
               [NORMALIZE_VARIANCE] = OPTIONAL(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void backward(Graph *graph, const Node *node)
{
    Value *mean = node->in[NORMALIZE_MEAN], *variance = node->in[NORMALIZE_VARIANCE];
    Node *back = emit_input_gradient(graph, node, &op_normalize_gradient,
                                     VALUES(node_dy(node), mean, variance));
    back->scratch = node->scratch;
}

static const Op op_normalize = {
    .name = "normalize",
    .run = forward,
    .backward = backward,
    .inputs = {[NORMALIZE_X] = REQUIRED(SAMPLES),
               [NORMALIZE_MEAN] = OPTIONAL(WHOLE),
               [NORMALIZE_VARIANCE] = OPTIONAL(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_normalize(Graph *graph, Normalize normalize, Value *x, Value *mean, Value *variance)
{
    const Normalize *params = pool_copy(graph->pool, &normalize, sizeof normalize);
    Node *node = graph_node(graph, &op_normalize, BY_SAMPLES, params, VALUES(x, mean, variance));
    node->scratch = 2 * normalize.features;
    return node_batch_output(graph, node, x->shape);
}
