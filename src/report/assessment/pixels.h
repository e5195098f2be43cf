/* The scores of an output that is an image, from sums that grow with nothing but its classes. */
#pragma once

#include "report/assessment/assessment.h"

typedef struct PixelTally {
    size_t classes;
    ClassCounts *counts;
    bool is_mask; /* the values are probabilities, and every target so far was 0 or 1 */
    bool has_classes;
    double count, mean, spread; /* of the targets; `spread` is the sum of squared deviations */
    double squared_error;
} PixelTally;

/* For `classes` of 0, pixels are values, which may be probabilities. */
PixelTally pixel_tally_new(MemoryPool *pool, size_t classes, bool has_probabilities);

/* Adds an image, and returns its own error: the share of its classes that are wrong, or its rmse.
 */
double pixel_tally_add(PixelTally *tally, const float *actual, const float *predicted, size_t size);

/* Fills in the scores. The worst samples are those of the assessment's `worst_strips`. */
void assess_pixels(Assessment *assessment, const PixelTally *tally);
