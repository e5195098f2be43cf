/* The op behind every loss and metric. Each of those is a function of one row (the last axis) of an
 * output and of its target; the op runs it over a batch, and leaves one number a sample.
 * Rows that the output's mask calls padding are skipped. */
#pragma once

#include "graph/graph.h"

/* What made the model's output from the logits that a loss is given in its place. */
typedef enum Squash { SQUASH_NONE, SQUASH_SIGMOID, SQUASH_SOFTMAX } Squash;

typedef struct ScoreRow {
    const Kernels *kernels; /* of a loss */
    const void *options;
    const float *prediction, *target;
    size_t width, target_width;
    bool logits; /* `prediction` has yet to go through a softmax or a sigmoid */
    Squash squash;
    float *gradient; /* if not null, a loss writes its derivative by `prediction` here */
} ScoreRow;

typedef struct Scoring {
    float (*measure)(const ScoreRow *row);
    /* For each row. */
    const void *options;
    bool logits;
    Squash squash;

    bool is_loss;               /* the rest is for a loss */
    bool summed;                /* over rows and samples, rather than averaged */
    float weight;               /* a factor on the gradient */
    const float *class_weights; /* if not null, a factor for each row, by row_weighed_class */
} Scoring;

/* What is scored. */
typedef struct Scored {
    Value *prediction, *target;
    Value *mask; /* of the prediction, or null */
} Scored;

/* Each sample's loss, times its weight in the batch. If `prediction` wants a gradient, this also
 * seeds it. If not, a prediction that is not finite has a loss that is not finite either.
 *
 * A batch's loss is the mean over all its rows that count, so long samples weigh more than short
 * ones. In a training graph a sample's result allows for that, and their plain mean is the loss. */
Value *emit_loss_score(Graph *graph, Scoring scoring, Scored scored);

/* Each sample's mean over its rows. */
Value *emit_metric_score(Graph *graph, Scoring scoring, Scored scored);

/* One sample's result, of either. It is 0 if the sample is all padding. */
float score_of_sample(const Value *scores, size_t sample);

/* The results of some samples, each weighed by the share that it has in a mean over them. */
typedef struct ScoreSum {
    double sum, weight;
} ScoreSum;

ScoreSum score_sum(const Value *scores, Span samples);

/* Their mean, or 0 if nothing counted. */
static inline double score_mean(ScoreSum sum)
{
    return sum.weight > 0 ? sum.sum / sum.weight : 0;
}

bool row_is_finite(const float *values, size_t count);

/* Writes the softmax of the row's logits to `out`, unless that is null, and returns
 * log(sum(exp(logits))): a double, so that subtracting a large logit from it leaves a precise loss.
 */
double row_softmax(const ScoreRow *row, float *out);

/* The first of the largest. */
size_t row_argmax(const float *values, size_t count);

/* A unit's target. A class number is taken as its one-hot row. */
static inline float row_target_at(const ScoreRow *row, size_t unit)
{
    if (row->target_width == row->width)
        return row->target[unit];
    return (float)(unit == (size_t)*row->target);
}

/* The class that a row's target names, be it a number or one-hot. */
size_t row_class(const ScoreRow *row);

/* The same, but a single unit's class is its target rounded to 0 or 1. */
size_t row_weighed_class(const ScoreRow *row);
