/* What a metric is made of. Each has a line in layers/registry.c. */
#pragma once

#include "layers/expectations.h"
#include "layers/port.h"
#include "ops/loss/score.h"

/* The counters of a whole pass, and which of a metric's results is wanted of them. */
typedef struct MetricCounts {
    const void *options;
    size_t width; /* of the output's rows */
    const double *counters;
    size_t part;
} MetricCounts;

/* For a metric that is no mean over samples: every row adds to some counters, which sum over
 * batches and ranks, and the results follow from those. */
typedef struct MetricCounter {
    size_t (*counters)(const void *options, size_t width);
    void (*count)(const ScoreRow *row, double *counters);
    size_t (*parts)(const void *options, size_t width); /* how many results; if null, one */
    double (*result)(const MetricCounts *counts);
} MetricCounter;

typedef struct MetricType {
    ComponentType component; /* its first alias is the name that Keras reports it under */
    Expectation expects;
    bool higher_is_better;
    bool elementwise; /* it needs a target for every unit, which a class number is not */
    /* If set: whether the options suit an output with this target. */
    bool (*check)(const Component *metric, const Port *target, Error *error);

    float (*measure)(const ScoreRow *row);
    double (*finish)(double mean); /* if set, what is reported in place of the samples' mean */
    MetricCounter counter;         /* in place of those two */
} MetricType;

/* What every metric takes. */
typedef struct MetricCommon {
    const char *name;
} MetricCommon;

extern const Field metric_common_fields[];

/* Keras's ratio: 0 where there is nothing to divide by. */
static inline double divide_no_nan(double a, double b)
{
    return b == 0 ? 0 : a / b;
}

/* Each sample's mean over its rows, or for a metric that counts, see emit_counts. */
Value *emit_metric(Graph *graph, const Component *metric, Scored scored);
