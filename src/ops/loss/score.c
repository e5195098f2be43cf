#include "ops/loss/score.h"

#include "graph/autodiff.h"
#include "graph/task.h"

enum { SCORE_PREDICTION, SCORE_TARGET };
enum { SCORE_RESULT, SCORE_GRADIENT };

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

static void score(const Task *task)
{
    const Scoring *scoring = task->node->params;
    Matrix prediction = task_in(task, SCORE_PREDICTION), target = task_in(task, SCORE_TARGET);
    Matrix results = task_out(task, SCORE_RESULT), gradient = task_out(task, SCORE_GRADIENT);
    size_t rows = task->node->in[SCORE_PREDICTION]->layout.rows; /* of one sample */
    ScoreRow row = {.options = scoring->options,
                    .width = prediction.columns,
                    .target_width = target.columns,
                    .logits = scoring->logits};
    const float *weights = scoring->is_loss ? task->step->batch.weights : NULL;
    for (size_t sample = 0; sample < results.rows; sample++) {
        float weight = weights ? weights[task->samples.first + sample] : 1;
        double total = 0;
        for (size_t i = sample * rows; i < (sample + 1) * rows; i++) {
            row.prediction = matrix_row(prediction, i);
            row.target = matrix_row(target, i);
            row.gradient = gradient.data ? matrix_row(gradient, i) : NULL;
            total += measure(scoring, &row, weight);
        }
        *matrix_row(results, sample) = (float)(scoring->summed ? total : total / (double)rows);
    }
    if (gradient.data) {
        float terms = scoring->summed ? 1 : (float)(rows * task->step->total_rows);
        Matrix flat = task_flat_out(task, SCORE_GRADIENT);
        task->kernels->rescale(flat, flat, scoring->weight / terms, 0);
    }
}

static const Op op_loss = {
    .name = "loss",
    .run = score,
    .inputs = {[SCORE_PREDICTION] = REQUIRED(SAMPLES), [SCORE_TARGET] = REQUIRED(SAMPLES)},
    .outputs = {[SCORE_RESULT] = REQUIRED(SAMPLES), [SCORE_GRADIENT] = OPTIONAL(SAMPLES)},
};

static const Op op_metric = {
    .name = "metric",
    .run = score,
    .inputs = {[SCORE_PREDICTION] = REQUIRED(SAMPLES), [SCORE_TARGET] = REQUIRED(SAMPLES)},
    .outputs = {[SCORE_RESULT] = REQUIRED(SAMPLES)},
};

static Node *score_node(Graph *graph, const Op *op, Scoring scoring, Values inputs)
{
    const Scoring *params = pool_copy(graph->pool, &scoring, sizeof scoring);
    Node *node = graph_node(graph, op, BY_SAMPLES, params, inputs);
    node_batch_output(graph, node, SHAPE(1));
    return node;
}

Value *emit_loss_score(Graph *graph, Scoring scoring, Value *prediction, Value *target)
{
    Node *node = score_node(graph, &op_loss, scoring, VALUES(prediction, target));
    if (prediction->wants_gradient)
        graph_add_gradient(graph, prediction, node_batch_output(graph, node, prediction->shape));
    return node->out[SCORE_RESULT];
}

Value *emit_metric_score(Graph *graph, Scoring scoring, Value *prediction, Value *target)
{
    return score_node(graph, &op_metric, scoring, VALUES(prediction, target))->out[SCORE_RESULT];
}

bool row_is_finite(const float *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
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
