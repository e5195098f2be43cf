/* With the batch's mean m and standard deviation s, and renorm's constants r and d (else 1 and 0),
 *
 *   y = gamma (r (x - m) / s + d) + beta = (x - m) scale + shift.
 *
 * The passes over the batch are the ops of columns.h. Those here work on one number a feature.
 */
#include "ops/norm/batch_norm.h"

#include "graph/autodiff.h"
#include "graph/cost.h"
#include "graph/task.h"
#include "ops/norm/columns.h"
#include "ops/shape/mask.h"

/* The params of the ops that must know how many numbers a feature's statistics are over. */
typedef struct BatchNormUse {
    const BatchNorm *options;
    Shape shape; /* of a sample */
} BatchNormUse;

static const BatchNormUse *use_of(Graph *graph, const BatchNorm *options, const Value *x)
{
    BatchNormUse use = {.options = options, .shape = x->shape};
    return pool_copy(graph->pool, &use, sizeof use);
}

static float count_per_feature(const Task *task)
{
    const BatchNormUse *use = task->node->params;
    return (float)(task->step->total_rows * shape_size(shape_without_last(use->shape)));
}

/* A bound that is NaN never applies. */
static float clamp(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* From the statistics to scale and shift. */

enum { IN_MEAN, IN_VARIANCE, IN_GAMMA, IN_BETA, IN_RENORM_MEAN, IN_RENORM_STDDEV };
enum { FACTOR_SCALE, FACTOR_SHIFT, FACTOR_STDDEV, FACTOR_R, FACTOR_D, FACTOR_COUNT };

static void factors(const Task *task)
{
    const BatchNorm *options = task->node->params;
    const RenormClipping *bounds = &options->renorm_clipping;
    const float epsilon = (float)options->epsilon, least_stddev = sqrtf(epsilon);
    const float rmin = (float)bounds->rmin, rmax = (float)bounds->rmax, dmax = (float)bounds->dmax;
    Matrix variance = task_in(task, IN_VARIANCE);
    const float *mean = task_in(task, IN_MEAN).data;
    const float *gammas = task_in(task, IN_GAMMA).data, *betas = task_in(task, IN_BETA).data;
    const float *renorm_mean = task_in(task, IN_RENORM_MEAN).data;
    const float *renorm_stddev = task_in(task, IN_RENORM_STDDEV).data;
    float *out[FACTOR_COUNT];
    for (size_t i = 0; i < FACTOR_COUNT; i++)
        out[i] = task_out(task, i).data;

    for (size_t j = 0; j < variance.columns; j++) {
        float gamma = gammas ? gammas[j] : 1, beta = betas ? betas[j] : 0;
        float stddev = sqrtf(variance.data[j] + epsilon), r = 1, d = 0;
        if (renorm_stddev) {
            float inverse = 1 / clamp(renorm_stddev[j], least_stddev, NAN);
            r = clamp(stddev * inverse, rmin, rmax);
            d = clamp((mean[j] - renorm_mean[j]) * inverse, -dmax, dmax);
        }
        out[FACTOR_SCALE][j] = gamma * r / stddev;
        out[FACTOR_SHIFT][j] = gamma * d + beta;
        out[FACTOR_STDDEV][j] = stddev;
        out[FACTOR_R][j] = r;
        out[FACTOR_D][j] = d;
    }
}

static const Op op_factors = {
    .name = "batch_norm_factors",
    .run = factors,
    .inputs = {[IN_MEAN] = REQUIRED(COLUMNS),
               [IN_VARIANCE] = REQUIRED(COLUMNS),
               [IN_GAMMA] = OPTIONAL(COLUMNS),
               [IN_BETA] = OPTIONAL(COLUMNS),
               [IN_RENORM_MEAN] = OPTIONAL(COLUMNS),
               [IN_RENORM_STDDEV] = OPTIONAL(COLUMNS)},
    .outputs = {[FACTOR_SCALE] = REQUIRED(COLUMNS),
                [FACTOR_SHIFT] = REQUIRED(COLUMNS),
                [FACTOR_STDDEV] = REQUIRED(COLUMNS),
                [FACTOR_R] = REQUIRED(COLUMNS),
                [FACTOR_D] = REQUIRED(COLUMNS)},
    .repeatable = true,
};

/* Returns the node's outputs. */
static Value *const *emit_factors(Graph *graph, const BatchNorm *options, Values inputs)
{
    Node *node = graph_node(graph, &op_factors, BY_FEATURES, options, inputs);
    for (size_t i = 0; i < FACTOR_COUNT; i++)
        node_vector_output(graph, node, node->in[IN_MEAN]->layout.columns);
    return node->out;
}

/* The moving statistics. */

enum { BATCH_MEAN, BATCH_VARIANCE, BATCH_STDDEV };
enum { MOVING_MEAN, MOVING_VARIANCE, MOVING_STDDEV, RENORM_MEAN, RENORM_STDDEV };

static void move_average(Matrix average, const float *sample, float factor, double momentum)
{
    const float gain = (float)(1 - momentum);
    for (size_t j = 0; j < average.columns; j++)
        average.data[j] -= (average.data[j] - sample[j] * factor) * gain;
}

bool batch_norm_is_fused(const BatchNorm *options, Shape shape)
{
    return options->fused && !options->renorm && (shape.rank == 3 || shape.rank == 4);
}

/* Keras's fused kernel applies Bessel's correction. */
static float variance_correction(const Task *task)
{
    const BatchNormUse *use = task->node->params;
    float n = count_per_feature(task);
    return batch_norm_is_fused(use->options, use->shape) && n > 1 ? n / (n - 1) : 1;
}

static void moving_statistics(const Task *task)
{
    const BatchNormUse *use = task->node->params;
    const BatchNorm *options = use->options;
    const float *mean = task_in(task, BATCH_MEAN).data, *stddev = task_in(task, BATCH_STDDEV).data;
    Matrix moving_variance = task_out(task, MOVING_VARIANCE);
    move_average(task_out(task, MOVING_MEAN), mean, 1, options->momentum);
    if (!options->renorm) {
        move_average(moving_variance, task_in(task, BATCH_VARIANCE).data, variance_correction(task),
                     options->momentum);
        return;
    }

    Matrix moving_stddev = task_out(task, MOVING_STDDEV);
    move_average(task_out(task, RENORM_MEAN), mean, 1, options->renorm_momentum);
    move_average(task_out(task, RENORM_STDDEV), stddev, 1, options->renorm_momentum);
    move_average(moving_stddev, stddev, 1, options->momentum);
    const float epsilon = (float)options->epsilon;
    for (size_t j = 0; j < moving_variance.columns; j++) {
        float square = moving_stddev.data[j] * moving_stddev.data[j];
        moving_variance.data[j] = clamp(square - epsilon, 0, NAN);
    }
}

static const Op op_moving_statistics = {
    .name = "moving_statistics",
    .run = moving_statistics,
    .inputs = {[BATCH_MEAN] = REQUIRED(COLUMNS),
               [BATCH_VARIANCE] = REQUIRED(COLUMNS),
               [BATCH_STDDEV] = REQUIRED(COLUMNS)},
    .outputs = {[MOVING_MEAN] = REQUIRED(COLUMNS),
                [MOVING_VARIANCE] = REQUIRED(COLUMNS),
                [MOVING_STDDEV] = OPTIONAL(COLUMNS),
                [RENORM_MEAN] = OPTIONAL(COLUMNS),
                [RENORM_STDDEV] = OPTIONAL(COLUMNS)},
};

static void emit_moving_statistics(Graph *graph, const BatchNormUse *use, Values statistics,
                                   BatchNormWeights weights)
{
    Node *node = graph_node(graph, &op_moving_statistics, BY_FEATURES, use, statistics);
    node_writes(node, weights.moving_mean);
    node_writes(node, weights.moving_variance);
    node_writes(node, weights.moving_stddev);
    node_writes(node, weights.renorm_mean);
    node_writes(node, weights.renorm_stddev);
}

/* The backward pass. From sum(dy) and sum(dy (x - m)) follow gamma's gradient, and the slope and
 * the offset in dx = (x - m) slope + offset + dy scale. */

enum { BACK_SUM, BACK_MOMENT, BACK_SCALE, BACK_STDDEV, BACK_R, BACK_D, BACK_COUNT };
enum { BACK_DGAMMA, BACK_SLOPE, BACK_OFFSET };

static void backward_factors(const Task *task)
{
    Matrix sum = task_in(task, BACK_SUM);
    const float *moment = task_in(task, BACK_MOMENT).data, *scale = task_in(task, BACK_SCALE).data;
    const float *stddev = task_in(task, BACK_STDDEV).data;
    const float *r = task_in(task, BACK_R).data, *d = task_in(task, BACK_D).data;
    float *dgamma = task_out(task, BACK_DGAMMA).data, *slope = task_out(task, BACK_SLOPE).data;
    float *offset = task_out(task, BACK_OFFSET).data;
    const float *count = task_in(task, BACK_COUNT).data;
    const float share = 1 / (count ? fmaxf(*count, 1) : count_per_feature(task));
    for (size_t j = 0; j < sum.columns; j++) {
        float inverse = 1 / stddev[j], normalized_moment = moment[j] * inverse;
        dgamma[j] = r[j] * normalized_moment + d[j] * sum.data[j];
        slope[j] = -scale[j] * share * normalized_moment * inverse;
        offset[j] = -scale[j] * share * sum.data[j];
    }
}

static const Op op_backward_factors = {
    .name = "batch_norm_gradient_factors",
    .run = backward_factors,
    .inputs = {[BACK_SUM] = REQUIRED(COLUMNS),
               [BACK_MOMENT] = REQUIRED(COLUMNS),
               [BACK_SCALE] = REQUIRED(COLUMNS),
               [BACK_STDDEV] = REQUIRED(COLUMNS),
               [BACK_R] = REQUIRED(COLUMNS),
               [BACK_D] = REQUIRED(COLUMNS),
               [BACK_COUNT] = OPTIONAL(WHOLE)},
    .outputs = {[BACK_DGAMMA] = REQUIRED(COLUMNS),
                [BACK_SLOPE] = REQUIRED(COLUMNS),
                [BACK_OFFSET] = REQUIRED(COLUMNS)},
    .repeatable = true,
};

const Op op_batch_norm_gradient = {
    .name = "batch_norm_gradient",
    .run = affine_run,
    .inputs = {AFFINE_INPUTS},
    .outputs = {REQUIRED(COLUMNS)},
};

/* Gamma and beta reach the result only through scale and shift. The node lists them as well, to
 * show that their gradients pass through it. */
enum { NORM_GAMMA = AFFINE_INPUT_COUNT, NORM_BETA };

static Value *const *factors_of(const Node *norm)
{
    return norm->in[AFFINE_SCALE]->producer->out;
}

/* Adds gamma's and beta's gradients, and returns the outputs of backward_factors. */
static Value *const *emit_backward_factors(Graph *graph, const Node *node, Value *gamma,
                                           Value *beta, Value *count)
{
    Value *x = node->in[AFFINE_X], *mean = node->in[AFFINE_CENTER], *dy = node_dy(node);
    Value *const *factor = factors_of(node);
    Value *sum = emit_column_sum(graph, node->split, dy);
    Value *moment = emit_column_dot(graph, node->split, dy, (CenteredValue){x, mean});

    Node *back =
        graph_node(graph, &op_backward_factors, BY_FEATURES, use_of(graph, node->params, x),
                   VALUES(sum, moment, factor[FACTOR_SCALE], factor[FACTOR_STDDEV],
                          factor[FACTOR_R], factor[FACTOR_D], count));
    for (size_t i = BACK_DGAMMA; i <= BACK_OFFSET; i++)
        node_vector_output(graph, back, x->layout.columns);
    graph_add_gradient(graph, gamma, back->out[BACK_DGAMMA]);
    graph_add_gradient(graph, beta, sum);
    return back->out;
}

static void backward(Graph *graph, const Node *node)
{
    Value *const *in = node->in;
    Value *const *back = emit_backward_factors(graph, node, in[NORM_GAMMA], in[NORM_BETA], NULL);
    emit_input_gradient(graph, node, &op_batch_norm_gradient,
                        VALUES(in[AFFINE_X], in[AFFINE_CENTER], back[BACK_SLOPE], back[BACK_OFFSET],
                               node_dy(node), in[AFFINE_SCALE]));
}

const Op op_batch_norm = {
    .name = "batch_norm",
    .run = affine_run,
    .backward = backward,
    .inputs = {AFFINE_INPUTS, [NORM_GAMMA] = OPTIONAL(COLUMNS), [NORM_BETA] = OPTIONAL(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
    .takes_relu = true,
};

Value *emit_batch_norm(Graph *graph, const BatchNorm *options, Value *x, BatchNormWeights weights)
{
    Split split = cost_batch_norm_split(graph, x);
    Value *mean = emit_column_mean(graph, split, x);
    Value *variance = emit_column_variance(graph, split, x, mean);
    Value *const *factor = emit_factors(graph, options,
                                        VALUES(mean, variance, weights.gamma, weights.beta,
                                               weights.renorm_mean, weights.renorm_stddev));
    Node *node = graph_node(
        graph, &op_batch_norm, split, options,
        VALUES(x, mean, factor[FACTOR_SCALE],
               factor[FACTOR_SHIFT], [NORM_GAMMA] = weights.gamma, [NORM_BETA] = weights.beta));
    Value *y = node_batch_output(graph, node, x->shape);
    if (graph->updating)
        emit_moving_statistics(graph, use_of(graph, options, x),
                               VALUES(mean, variance, factor[FACTOR_STDDEV]), weights);
    return y;
}

/* With a mask. It is an op of its own, so that no fusion takes it for the plain one. */

enum { MASKED_GAMMA = AFFINE_SHIFT + 1, MASKED_BETA, MASKED_MASK, MASKED_COUNT };

static void masked_forward(const Task *task)
{
    CenteredMatrix x = {task_in(task, AFFINE_X), task_in(task, AFFINE_CENTER).data};
    Affine affine = {.x = x,
                     .scale = task_in(task, AFFINE_SCALE).data,
                     .shift = task_in(task, AFFINE_SHIFT).data};
    task->kernels->affine(task_out(task, OP_OUTPUT), &affine);
}

/* The slope and the offset come through the statistics, in which padding had no part. */
static void masked_backward(Graph *graph, const Node *node)
{
    Value *const *in = node->in;
    Value *const *back =
        emit_backward_factors(graph, node, in[MASKED_GAMMA], in[MASKED_BETA], in[MASKED_COUNT]);
    CenteredValue x = {in[AFFINE_X], in[AFFINE_CENTER]}, dy = {.batch = node_dy(node)};
    Value *indirect = emit_affine(graph, BY_SAMPLES, x, back[BACK_SLOPE], back[BACK_OFFSET]);
    indirect = emit_apply_mask(graph, indirect, in[MASKED_MASK]);
    Value *direct = emit_affine(graph, BY_SAMPLES, dy, in[AFFINE_SCALE], NULL);
    graph_add_gradient(graph, x.batch, emit_add(graph, direct, indirect));
}

static const Op op_masked_batch_norm = {
    .name = "masked_batch_norm",
    .run = masked_forward,
    .backward = masked_backward,
    .inputs = {[AFFINE_X] = REQUIRED(SAMPLES),
               [AFFINE_CENTER] = REQUIRED(WHOLE),
               [AFFINE_SCALE] = REQUIRED(WHOLE),
               [AFFINE_SHIFT] = REQUIRED(WHOLE),
               [MASKED_GAMMA] = OPTIONAL(WHOLE),
               [MASKED_BETA] = OPTIONAL(WHOLE),
               [MASKED_MASK] = REQUIRED(SAMPLES),
               [MASKED_COUNT] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_masked_batch_norm(Graph *graph, const BatchNorm *options, Value *x, Value *mask,
                              BatchNormWeights weights)
{
    Value *count = emit_mask_count(graph, mask);
    Value *mean = emit_masked_column_mean(graph, x, mask, count);
    Value *variance = emit_masked_column_variance(graph, (CenteredValue){x, mean}, mask, count);
    Value *const *factor = emit_factors(graph, options,
                                        VALUES(mean, variance, weights.gamma, weights.beta,
                                               weights.renorm_mean, weights.renorm_stddev));
    Node *node = graph_node(graph, &op_masked_batch_norm, BY_SAMPLES, options,
                            VALUES(x, mean, factor[FACTOR_SCALE], factor[FACTOR_SHIFT],
                                   weights.gamma, weights.beta, mask, count));
    Value *y = node_batch_output(graph, node, x->shape);
    if (graph->updating)
        emit_moving_statistics(graph, use_of(graph, options, x),
                               VALUES(mean, variance, factor[FACTOR_STDDEV]), weights);
    return y;
}

Value *batch_norm_variance(const Node *norm)
{
    return norm->in[AFFINE_SCALE]->producer->in[IN_VARIANCE];
}

Value *batch_norm_stddev(const Node *norm)
{
    return factors_of(norm)[FACTOR_STDDEV];
}

Value *emit_frozen_batch_norm(Graph *graph, const BatchNorm *options, Value *x,
                              BatchNormWeights weights)
{
    Value *mean = weights.moving_mean, *variance = weights.moving_variance;
    Value *const *factor =
        emit_factors(graph, options, VALUES(mean, variance, weights.gamma, weights.beta));
    return emit_affine(graph, value_split(x), (CenteredValue){x, mean}, factor[FACTOR_SCALE],
                       factor[FACTOR_SHIFT]);
}

/* The statistics are constants, so nothing passes back through them. */
static void fixed_backward(Graph *graph, const Node *node)
{
    Value *const *in = node->in;
    emit_backward_factors(graph, node, in[NORM_GAMMA], in[NORM_BETA], NULL);
    CenteredValue dy = {.batch = node_dy(node)};
    Value *dx = emit_affine(graph, node->split, dy, in[AFFINE_SCALE], NULL);
    graph_add_gradient(graph, in[AFFINE_X], dx);
}

static const Op op_fixed_batch_norm = {
    .name = "fixed_batch_norm",
    .run = affine_run,
    .backward = fixed_backward,
    .inputs = {AFFINE_INPUTS, [NORM_GAMMA] = OPTIONAL(COLUMNS), [NORM_BETA] = OPTIONAL(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
    .takes_relu = true,
};

Value *emit_fixed_batch_norm(Graph *graph, const BatchNorm *options, Value *x,
                             BatchNormWeights weights)
{
    Value *mean = weights.moving_mean, *variance = weights.moving_variance;
    Value *const *factor =
        emit_factors(graph, options, VALUES(mean, variance, weights.gamma, weights.beta));
    Node *node = graph_node(
        graph, &op_fixed_batch_norm, cost_batch_norm_split(graph, x), options,
        VALUES(x, mean, factor[FACTOR_SCALE],
               factor[FACTOR_SHIFT], [NORM_GAMMA] = weights.gamma, [NORM_BETA] = weights.beta));
    return node_batch_output(graph, node, x->shape);
}
