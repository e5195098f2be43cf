/* Losses and metrics. Each is a function of one row (the last axis) of an output and of its target;
 * one op runs any of them over a batch, and leaves one number a sample. */
#pragma once

#include "graph/graph.h"

typedef struct ScoreRow {
    const void *options;
    const float *prediction, *target;
    size_t width, target_width;
    bool logits;     /* `prediction` is what the output's softmax or sigmoid was given */
    float *gradient; /* if not null, a loss writes its derivative by `prediction` here */
} ScoreRow;

typedef enum TargetKind {
    TARGET_VALUES,  /* shaped like the output */
    TARGET_CLASS,   /* one class number a row */
    TARGET_ONE_HOT, /* a distribution over the classes */
    TARGET_BINARY,  /* shaped like the output, between 0 and 1 */
} TargetKind;

typedef struct LossType {
    ComponentType component;
    TargetKind target;
    bool takes_logits; /* like Keras, look behind a final softmax or sigmoid */
    bool summed;       /* `reduction: auto` means the sum */
    float (*measure)(const ScoreRow *row);
} LossType;

typedef enum Reduction { REDUCTION_AUTO, REDUCTION_MEAN, REDUCTION_SUM } Reduction;

/* What every loss takes. */
typedef struct LossCommon {
    Reduction reduction;
    const char *name;
} LossCommon;

extern const Field loss_common_fields[];

/* Whether a batch's loss is the sum of its samples' rather than their mean. */
bool loss_is_summed(const Component *loss);

/* Each sample's loss. In a training graph, this also seeds the gradient of `weight` times the
 * batch's loss. `class_weights`, if not null, has a factor for each row's class: see row_class,
 * and for a single unit, its target rounded to 0 or 1. */
Value *emit_loss(Graph *graph, const Component *loss, double weight, const float *class_weights,
                 Value *output, Value *target);

typedef struct MetricType {
    ComponentType component; /* its first alias is the name that Keras reports it under */
    float (*measure)(const ScoreRow *row);
    bool elementwise; /* it needs a target for every unit, which a class number is not */
    double (*finish)(double mean); /* if set, what is reported in place of the samples' mean */
} MetricType;

/* What every metric takes. */
typedef struct MetricCommon {
    const char *name;
} MetricCommon;

extern const Field metric_common_fields[];

/* Each sample's mean over its rows. */
Value *emit_metric(Graph *graph, const Component *metric, Value *output, Value *target);

/* The first of the largest. */
size_t row_argmax(const float *values, size_t count);

/* The class that a row's target names, be it a number or one-hot. */
size_t row_class(const ScoreRow *row);
