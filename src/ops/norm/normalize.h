/* (x - mean) / sqrt(variance) with statistics that training does not change, or its inverse. */
#pragma once

#include "graph/graph.h"

/* Numbers that repeat along the features. */
typedef struct Statistic {
    const double *numbers;
    size_t count;
} Statistic;

typedef struct Normalize {
    size_t features; /* a sample is seen as rows of this many */
    bool invert;
    Statistic mean, variance; /* if they are constants and not weights */
} Normalize;

/* The weights are [features], or null if `normalize` has the statistics. */
Value *emit_normalize(Graph *graph, Normalize normalize, Value *x, Value *mean, Value *variance);

/* Fills `means` and `stddevs` [features], from the weights' data or else from the constants. As in
 * Keras, a deviation is kept away from zero. */
void normalize_statistics(const Normalize *normalize, const float *mean, const float *variance,
                          float *means, float *stddevs);
