/* What one output of a model said of some samples, beside what was true of them. */
#pragma once

#include <math.h>

#include "base/memory.h"

typedef struct Outcomes {
    size_t rows, width;
    const char **names; /* [width] */
    float *predicted;   /* [rows, width]: numbers in the file's units, or probabilities */
    float *actual;      /* [rows, width]: likewise, or 0 and 1 */
    uint32_t *ids;      /* [rows]: the samples, as their dataset knows them */
} Outcomes;

/* The log loss of giving the truth this probability, clipped as Keras does. */
static inline double surprise(double probability)
{
    return -log(fmin(fmax(probability, 1e-7), 1));
}

/* Of one row: the mean of its squared errors, and of its labels' log losses. */
double mean_squared_error(const float *predicted, const float *actual, size_t width);
double mean_label_surprise(const float *predicted, const float *actual, size_t width);

typedef double RowError(const float *predicted, const float *actual, size_t width);

typedef struct WorstRow {
    size_t row;
    double error;
} WorstRow;

/* Finds up to `limit` rows with the largest errors, the largest first, and returns how many. */
size_t outcomes_find_worst(const Outcomes *outcomes, RowError *measure, WorstRow *worst,
                           size_t limit);
