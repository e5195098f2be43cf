/* The op behind every loss and metric. Each of those is a function of one row (the last axis) of an
 * output and of its target; the op runs it over a batch, and leaves one number a sample. */
#pragma once

#include "graph/graph.h"

typedef struct ScoreRow {
    const void *options;
    const float *prediction, *target;
    size_t width, target_width;
    bool logits;     /* `prediction` is what the output's softmax or sigmoid was given */
    float *gradient; /* if not null, a loss writes its derivative by `prediction` here */
} ScoreRow;

typedef struct Scoring {
    float (*measure)(const ScoreRow *row);
    const void *options; /* for each row */
    bool logits;         /* likewise */

    /* For a loss. */
    bool summed;  /* over rows and samples, rather than averaged */
    float weight; /* a factor on the gradient */
    /* If not null, a factor for each row's class: see row_class. A single unit's class is its
     * target rounded to 0 or 1. */
    const float *class_weights;
} Scoring;

/* Each sample's loss. If `prediction` wants a gradient, this also seeds it. */
Value *emit_loss_score(Graph *graph, Scoring scoring, Value *prediction, Value *target);

/* Each sample's mean over its rows. */
Value *emit_metric_score(Graph *graph, Scoring scoring, Value *prediction, Value *target);

/* The first of the largest. */
size_t row_argmax(const float *values, size_t count);

/* The class that a row's target names, be it a number or one-hot. */
size_t row_class(const ScoreRow *row);
