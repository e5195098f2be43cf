#include "ops/loss/score.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"
#include "ops/shape/mask.h"

enum { SCORE_PREDICTION, SCORE_TARGET, SCORE_MASK, SCORE_COUNT };
enum { SCORE_RESULT, SCORE_GRADIENT };

/* A sample's result is one number, unless samples have unequal shares in their mean. Then it is the
 * sum over its rows that count, and their number, so that a count of hits stays exact. */
enum { RESULT_SUM, RESULT_WEIGHT, RESULT_PAIR };

static float measure(const Scoring *scoring, const ScoreRow *row, float factor)
{
    /* A loss that clips its probabilities, or reads only one of them, would hide an infinity. */
    if (scoring->is_loss && !row->gradient && !row_is_finite(row->prediction, row->width))
        return NAN;
    float result = scoring->measure(row);
    if (scoring->class_weights)
        factor *= scoring->class_weights[row_weighed_class(row)];
    if (factor == 1)
        return result;
    for (size_t i = 0; row->gradient && i < row->width; i++)
        row->gradient[i] *= factor;
    return result * factor;
}

/* Sums the measures of the rows of one of the task's samples that count, and counts them. */
static ScoreSum measure_sample(const Task *task, size_t sample)
{
    const Scoring *scoring = task->node->params;
    Matrix prediction = task_in(task, SCORE_PREDICTION), target = task_in(task, SCORE_TARGET);
    Matrix mask = task_flat_in(task, SCORE_MASK), gradient = task_out(task, SCORE_GRADIENT);
    size_t rows = task->node->in[SCORE_PREDICTION]->layout.rows;
    const float *weights = scoring->is_loss ? task->step->batch.weights : NULL;
    float weight = weights ? weights[task->samples.first + sample] : 1;
    ScoreRow row = {.kernels = task->kernels,
                    .options = scoring->options,
                    .width = prediction.columns,
                    .target_width = target.columns,
                    .logits = scoring->logits,
                    .squash = scoring->squash};
    ScoreSum total = {0};
    for (size_t i = 0; i < rows; i++) {
        row.prediction = matrix_row(prediction, sample * rows + i);
        row.target = matrix_row(target, sample * rows + i);
        row.gradient = gradient.data ? matrix_row(gradient, sample * rows + i) : NULL;
        if (!mask.data || matrix_row(mask, sample)[i] != 0) {
            total.sum += measure(scoring, &row, weight);
            total.weight++;
        } else if (row.gradient) {
            memset(row.gradient, 0, row.width * sizeof *row.gradient);
        }
    }
    return total;
}

/* What a mean over the whole batch divides by. Keras gives NaN for a batch that is all padding. */
static float batch_terms(const Task *task)
{
    const float *count = task_in(task, SCORE_COUNT).data;
    size_t rows = task->node->in[SCORE_PREDICTION]->layout.rows;
    return count ? fmaxf(*count, 1) : (float)(rows * task->step->total_rows);
}

static void score(const Task *task)
{
    const Scoring *scoring = task->node->params;
    Matrix results = task_out(task, SCORE_RESULT);
    for (size_t sample = 0; sample < results.rows; sample++) {
        ScoreSum total = measure_sample(task, sample);
        if (task->node->in[SCORE_COUNT])
            total.weight = batch_terms(task) / (double)task->step->total_rows;
        float *result = matrix_row(results, sample);
        if (results.columns == RESULT_PAIR) {
            result[RESULT_SUM] = (float)total.sum;
            result[RESULT_WEIGHT] = (float)total.weight;
        } else {
            *result = (float)(scoring->summed ? total.sum : score_mean(total));
        }
    }
    if (task->node->out[SCORE_GRADIENT]) {
        float terms = scoring->summed ? 1 : batch_terms(task);
        Matrix flat = task_flat_out(task, SCORE_GRADIENT);
        task->kernels->rescale(flat, flat, scoring->weight / terms, 0);
    }
}

#define SCORE_INPUTS                                                            \
    [SCORE_PREDICTION] = REQUIRED(SAMPLES), [SCORE_TARGET] = REQUIRED(SAMPLES), \
    [SCORE_MASK] = OPTIONAL(SAMPLES), [SCORE_COUNT] = OPTIONAL(WHOLE)

static const Op op_loss = {
    .name = "loss",
    .run = score,
    .inputs = {SCORE_INPUTS},
    .outputs = {[SCORE_RESULT] = REQUIRED(SAMPLES), [SCORE_GRADIENT] = OPTIONAL(SAMPLES)},
};

static const Op op_metric = {
    .name = "metric",
    .run = score,
    .inputs = {SCORE_INPUTS},
    .outputs = {[SCORE_RESULT] = REQUIRED(SAMPLES)},
};

static Node *score_node(Graph *graph, const Op *op, Scoring scoring, Scored scored)
{
    bool uneven = scored.mask && !scoring.summed; /* samples have unequal shares in the mean */
    bool needs_count = uneven && scoring.is_loss && graph->training;
    Value *count = needs_count ? emit_mask_count(graph, scored.mask) : NULL;
    const Scoring *params = pool_copy(graph->pool, &scoring, sizeof scoring);
    Node *node = graph_node(graph, op, BY_SAMPLES, params,
                            VALUES(scored.prediction, scored.target, scored.mask, count));
    node_batch_output(graph, node, SHAPE(uneven && !count ? RESULT_PAIR : 1));
    return node;
}

Value *emit_loss_score(Graph *graph, Scoring scoring, Scored scored)
{
    Node *node = score_node(graph, &op_loss, scoring, scored);
    Value *prediction = scored.prediction;
    if (prediction->wants_gradient)
        graph_add_gradient(graph, prediction, node_batch_output(graph, node, prediction->shape));
    return node->out[SCORE_RESULT];
}

Value *emit_metric_score(Graph *graph, Scoring scoring, Scored scored)
{
    return score_node(graph, &op_metric, scoring, scored)->out[SCORE_RESULT];
}

float score_of_sample(const Value *scores, size_t sample)
{
    return (float)score_mean(score_sum(scores, (Span){sample, 1}));
}

ScoreSum score_sum(const Value *scores, Span samples)
{
    ScoreSum total = {0};
    for (size_t i = samples.first; i < samples.first + samples.count; i++) {
        const float *result = scores->data + i * scores->layout.size;
        total.sum += result[RESULT_SUM];
        total.weight += scores->layout.size == RESULT_PAIR ? result[RESULT_WEIGHT] : 1;
    }
    return total;
}

bool row_is_finite(const float *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

double row_softmax(const ScoreRow *row, float *out)
{
    SoftmaxScale scale = row->kernels->softmax(out, row->prediction, row->width);
    return scale.max + log(scale.sum);
}

size_t row_argmax(const float *values, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

size_t row_class(const ScoreRow *row)
{
    if (row->target_width == 1)
        return (size_t)fminf(fmaxf(*row->target, 0), (float)row->width);
    return row_argmax(row->target, row->target_width);
}

size_t row_weighed_class(const ScoreRow *row)
{
    return row->width == 1 ? *row->target > 0.5F : row_class(row);
}
