/* What a metric is made of. Each has a line in layers/registry.c. */
#pragma once

#include "layers/expectations.h"
#include "ops/loss/score.h"

typedef struct MetricType {
    ComponentType component; /* its first alias is the name that Keras reports it under */
    Expectation expects;
    bool higher_is_better;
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
