/* With the batch's mean m and standard deviation s, and renorm's constants r and d (else 1 and 0),
 *
 *   y = gamma (r (x - m) / s + d) + beta = (x - m) scale + shift.
 *
 * The passes over the batch are the ops of columns.h. Those here work on one number a feature.
 */
#include "ops/norm/batch_norm.h"

#include "graph/task.h"
#include "ops/norm/columns.h"

/* Element `j` of an operand that may be missing. */
static float at_or(const float *vector, size_t j, float missing)
{
    return vector ? vector[j] : missing;
}

static float clamp(float x, float low, float high)
{
    x = x < low ? low : x; /* a bound that is NaN never applies */
    return x > high ? high : x;
}

enum { IN_MEAN, IN_VARIANCE, IN_GAMMA, IN_BETA, IN_RENORM_MEAN, IN_RENORM_STDDEV };
enum { OUT_SCALE, OUT_SHIFT, OUT_STDDEV, OUT_R, OUT_D, FACTORS };

static void factors(const Task *task)
{
    const BatchNorm *options = task->node->params;
    const RenormClipping *bounds = &options->renorm_clipping;
    const float epsilon = (float)options->epsilon, least = sqrtf(epsilon);
    const float rmin = (float)bounds->rmin, rmax = (float)bounds->rmax, dmax = (float)bounds->dmax;
    Matrix variance = task_in(task, IN_VARIANCE);
    const float *mean = task_in(task, IN_MEAN).data, *gamma = task_in(task, IN_GAMMA).data;
    const float *beta = task_in(task, IN_BETA).data, *old_mean = task_in(task, IN_RENORM_MEAN).data;
    const float *old_stddev = task_in(task, IN_RENORM_STDDEV).data;
    float *out[FACTORS];
    for (size_t i = 0; i < FACTORS; i++)
        out[i] = task_out(task, i).data;

    for (size_t j = 0; j < variance.columns; j++) {
        float stddev = sqrtf(variance.data[j] + epsilon), r = 1, d = 0;
        if (old_stddev) {
            float inverse = 1 / clamp(old_stddev[j], least, NAN);
            r = clamp(stddev * inverse, rmin, rmax);
            d = clamp((mean[j] - old_mean[j]) * inverse, -dmax, dmax);
        }
        out[OUT_SCALE][j] = at_or(gamma, j, 1) * r / stddev;
        out[OUT_SHIFT][j] = at_or(gamma, j, 1) * d + at_or(beta, j, 0);
        out[OUT_STDDEV][j] = stddev;
        out[OUT_R][j] = r;
        out[OUT_D][j] = d;
    }
}

static const Op op_factors = {.name = "batch_norm_factors", .run = factors};

static Node *emit_factors(Graph *graph, const BatchNorm *options, Value *mean, Value *variance,
                          bool renorm)
{
    Node *node =
        graph_node(graph, &op_factors, BY_FEATURES, options,
                   VALUES(mean, variance, graph_weight(graph, "gamma"), graph_weight(graph, "beta"),
                          renorm ? graph_weight(graph, "renorm_mean") : NULL,
                          renorm ? graph_weight(graph, "renorm_stddev") : NULL));
    for (size_t i = 0; i < FACTORS; i++)
        node_feature_output(graph, node, mean->layout.columns);
    return node;
}

static const char *const state_roles[] = {"moving_mean", "moving_variance", "moving_stddev",
                                          "renorm_mean", "renorm_stddev"};
enum { MOVING_MEAN, MOVING_VARIANCE, MOVING_STDDEV, RENORM_MEAN, RENORM_STDDEV };

static void follow(Matrix average, const float *sample, float factor, double momentum)
{
    const float gain = (float)(1 - momentum);
    for (size_t j = 0; j < average.columns; j++)
        average.data[j] -= (average.data[j] - sample[j] * factor) * gain;
}

static void moving_statistics(const Task *task)
{
    const Node *normalize = task->node->params;
    const BatchNorm *options = normalize->params;
    const float *mean = task_in(task, 0).data, *stddev = task_in(task, 2).data;
    Matrix variance = task_out(task, MOVING_VARIANCE);
    follow(task_out(task, MOVING_MEAN), mean, 1, options->momentum);
    if (!options->renorm) {
        const Value *x = normalize->in[AFFINE_X];
        float n = (float)column_length(task, x);
        bool unbiased = options->fused && (x->shape.rank == 3 || x->shape.rank == 4) && n > 1;
        follow(variance, task_in(task, 1).data, unbiased ? n / (n - 1) : 1, options->momentum);
        return;
    }
    Matrix moving_stddev = task_out(task, MOVING_STDDEV);
    follow(task_out(task, RENORM_MEAN), mean, 1, options->renorm_momentum);
    follow(task_out(task, RENORM_STDDEV), stddev, 1, options->renorm_momentum);
    follow(moving_stddev, stddev, 1, options->momentum);
    const float epsilon = (float)options->epsilon;
    for (size_t j = 0; j < variance.columns; j++)
        variance.data[j] = clamp(moving_stddev.data[j] * moving_stddev.data[j] - epsilon, 0, NAN);
}

static const Op op_moving_statistics = {.name = "moving_statistics", .run = moving_statistics};

enum { BACK_SUM, BACK_MOMENT, BACK_SCALE, BACK_STDDEV, BACK_R, BACK_D };

/* From sum(dy) and sum(dy (x - m)): gamma's gradient, and the slope and offset in
 * dx = (x - m) slope + offset + dy scale. The params are x. */
static void backward_factors(const Task *task)
{
    Matrix sum = task_in(task, BACK_SUM);
    const float *moment = task_in(task, BACK_MOMENT).data, *scale = task_in(task, BACK_SCALE).data;
    const float *stddev = task_in(task, BACK_STDDEV).data;
    const float *r = task_in(task, BACK_R).data, *d = task_in(task, BACK_D).data;
    float *dgamma = task_out(task, 0).data, *slope = task_out(task, 1).data;
    float *offset = task_out(task, 2).data;
    const float share = 1 / (float)column_length(task, task->node->params);
    for (size_t j = 0; j < sum.columns; j++) {
        float inverse = 1 / stddev[j], along = moment[j] * inverse;
        dgamma[j] = r[j] * along + d[j] * sum.data[j];
        slope[j] = -scale[j] * share * along * inverse;
        offset[j] = -scale[j] * share * sum.data[j];
    }
}

static const Op op_backward_factors = {.name = "batch_norm_gradient_factors",
                                       .run = backward_factors};
static const Op op_input_gradient = {.name = "batch_norm_gradient", .run = affine_run};

/* Gamma and beta reach the result only through scale and shift; the node lists them as well, after
 * the operands that it reads, to show that their gradients pass through it. */
enum { NORMALIZE_GAMMA = AFFINE_EXTRA_SCALE + 1, NORMALIZE_BETA };

static void derive_normalize(Graph *graph, const Node *node, Value *dy)
{
    Value *x = node->in[AFFINE_X], *mean = node->in[AFFINE_CENTER], *scale = node->in[AFFINE_SCALE];
    Value *const *forward = scale->producer->out;
    Value *sum = emit_column_sum(graph, node->split, (Term){dy, NULL}, (Term){0});
    Value *moment = emit_column_sum(graph, node->split, (Term){dy, NULL}, (Term){x, mean});
    Node *back =
        graph_node(graph, &op_backward_factors, BY_FEATURES, x,
                   VALUES(sum, moment, scale, forward[OUT_STDDEV], forward[OUT_R], forward[OUT_D]));
    Value *dgamma = node_feature_output(graph, back, x->layout.columns);
    Value *slope = node_feature_output(graph, back, x->layout.columns);
    Value *offset = node_feature_output(graph, back, x->layout.columns);
    Node *dx = graph_node(graph, &op_input_gradient, node->split, NULL,
                          VALUES(x, mean, slope, offset, dy, scale));
    graph_add_gradient(graph, x, node_batch_output(graph, dx, x->shape));
    graph_add_gradient(graph, node->in[NORMALIZE_GAMMA], dgamma);
    graph_add_gradient(graph, node->in[NORMALIZE_BETA], sum);
}

const Op op_batch_norm = {.name = "batch_norm", .run = affine_run, .derive = derive_normalize};

Value *emit_batch_norm(Graph *graph, const BatchNorm *options, Value *x)
{
    /* A shard that owns a feature needs nobody else for its statistics. */
    Split split = x->shape.rank == 1 ? BY_FEATURES : BY_SAMPLES;
    Value *mean = emit_column_mean(graph, split, (Term){x, NULL}, (Term){0});
    Value *variance = emit_column_mean(graph, split, (Term){x, mean}, (Term){x, mean});
    const Node *made = emit_factors(graph, options, mean, variance, options->renorm);
    Node *node = graph_node(graph, &op_batch_norm, split, options,
                            VALUES(x, mean, made->out[OUT_SCALE], made->out[OUT_SHIFT], NULL, NULL,
                                   made->in[IN_GAMMA], made->in[IN_BETA]));
    Value *y = node_batch_output(graph, node, x->shape);
    if (graph->updating) {
        Node *keeper = graph_node(graph, &op_moving_statistics, BY_FEATURES, node,
                                  VALUES(mean, variance, made->out[OUT_STDDEV]));
        for (size_t i = 0; i < COUNT_OF(state_roles); i++)
            node_writes(graph, keeper, graph_weight(graph, state_roles[i]));
    }
    return y;
}

Value *batch_norm_stddev(const Node *norm)
{
    return norm->in[AFFINE_SCALE]->producer->out[OUT_STDDEV];
}

Value *emit_frozen_batch_norm(Graph *graph, const BatchNorm *options, Value *x)
{
    Value *mean = graph_weight(graph, "moving_mean");
    const Node *made =
        emit_factors(graph, options, mean, graph_weight(graph, "moving_variance"), false);
    return emit_affine(graph, value_split(x), (Term){x, mean}, made->out[OUT_SCALE],
                       made->out[OUT_SHIFT]);
}
