#include "ops/loss/score.h"

#include "graph/task.h"

const Field loss_common_fields[] = {
    {FIELD(LossCommon, reduction, CHOICE), .fallback = "auto",
     .choices = (const char *const[]){"auto", "sum_over_batch_size", "sum", NULL},
     .help = "whether a batch's loss is the mean or the sum of its parts"},
    {FIELD(LossCommon, name, TEXT), .fallback = "null", .help = "a label, as in Keras"},
    {0},
};

const Field metric_common_fields[] = {
    {FIELD(MetricCommon, name, TEXT), .fallback = "null", .help = "the name to report it under"},
    {0},
};

typedef struct Scoring {
    float (*measure)(const ScoreRow *row);
    const void *options;
    bool logits, summed;
    float weight;
    const float *class_weights;
} Scoring;

static float measure(const Scoring *scoring, const ScoreRow *row)
{
    float result = scoring->measure(row);
    if (!scoring->class_weights)
        return result;
    float factor = scoring->class_weights[row->width == 1 ? *row->target > 0.5F : row_class(row)];
    for (size_t i = 0; row->gradient && i < row->width; i++)
        row->gradient[i] *= factor;
    return result * factor;
}

static void score(const Task *task)
{
    const Scoring *scoring = task->node->params;
    Matrix output = task_in(task, 0), target = task_in(task, 1), scores = task_out(task, 0);
    Matrix gradient = task->node->out_count > 1 ? task_out(task, 1) : (Matrix){0};
    size_t rows = task->node->in[0]->layout.rows;
    ScoreRow row = {scoring->options, .width = output.columns, .target_width = target.columns,
                    .logits = scoring->logits};
    for (size_t sample = 0; sample < scores.rows; sample++) {
        double total = 0;
        for (size_t i = sample * rows; i < (sample + 1) * rows; i++) {
            row.prediction = matrix_row(output, i);
            row.target = matrix_row(target, i);
            row.gradient = gradient.data ? matrix_row(gradient, i) : NULL;
            total += measure(scoring, &row);
        }
        *matrix_row(scores, sample) = (float)(scoring->summed ? total : total / (double)rows);
    }
    if (gradient.data) {
        float parts = scoring->summed ? 1 : (float)(rows * task->step->total_rows);
        Matrix flat = task_flat_out(task, 1);
        task->kernels->rescale(flat, flat, scoring->weight / parts, 0);
    }
}

static const Op op_loss = {.name = "loss", .run = score};
static const Op op_metric = {.name = "metric", .run = score};

static Node *emit_score(Graph *graph, const Op *op, Scoring scoring, Value *output, Value *target)
{
    Node *node = graph_node(graph, op, BY_SAMPLES, pool_copy(graph->pool, &scoring, sizeof scoring),
                            VALUES(output, target));
    node_batch_output(graph, node, SHAPE(1));
    return node;
}

bool loss_is_summed(const Component *loss)
{
    Reduction reduction = ((const LossCommon *)loss->common)->reduction;
    return reduction == REDUCTION_AUTO ? ((const LossType *)loss->type)->summed
                                       : reduction == REDUCTION_SUM;
}

Value *emit_loss(Graph *graph, const Component *loss, double weight, const float *class_weights,
                 Value *output, Value *target)
{
    const LossType *type = (const LossType *)loss->type;
    Scoring scoring = {type->measure,        loss->options, type->takes_logits && output->logits,
                       loss_is_summed(loss), (float)weight, class_weights};
    Value *prediction = scoring.logits ? output->logits : output;
    Node *node = emit_score(graph, &op_loss, scoring, prediction, target);
    if (prediction->wants_gradient)
        graph_add_gradient(graph, prediction, node_batch_output(graph, node, prediction->shape));
    return node->out[0];
}

Value *emit_metric(Graph *graph, const Component *metric, Value *output, Value *target)
{
    Scoring scoring = {((const MetricType *)metric->type)->measure, .options = metric->options};
    return emit_score(graph, &op_metric, scoring, output, target)->out[0];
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
