/* Between the units of a file's targets and the standardized ones that a model learns. */
#pragma once

#include "graph/graph.h"

/* Of each unit of a sample's last axis. Deviations are positive. */
typedef struct Standardization {
    size_t units;
    const float *mean, *deviation;
} Standardization;

/* (x - mean) / deviation, and its inverse. Neither passes a gradient. With a null
 * `standardization`, each returns x itself. */
Value *emit_standardize(Graph *graph, Value *x, const Standardization *standardization);
Value *emit_unstandardize(Graph *graph, Value *x, const Standardization *standardization);
