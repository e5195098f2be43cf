/* Histograms as TensorBoard makes them: equal buckets from the least value to the greatest. */
#pragma once

#include <stddef.h>

enum { HISTOGRAM_BUCKETS = 30 };

/* Values that are not finite are left out. With no others, all is zero; if the others are equal,
 * they are in the last bucket. */
typedef struct Histogram {
    double min, max;
    size_t counts[HISTOGRAM_BUCKETS];
} Histogram;

Histogram histogram_of(const float *values, size_t count);

/* The same, one value at a time: the reference. */
Histogram histogram_plain(const float *values, size_t count);
