#include "formats/events/histogram.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { LANES = 4, BLOCK = 256, LAST = HISTOGRAM_BUCKETS - 1 };

static size_t bucket_of(float value, double min, double width)
{
    size_t bucket = width > 0 ? (size_t)((value - min) / width) : LAST;
    return bucket < LAST ? bucket : LAST;
}

Histogram histogram_plain(const float *values, size_t count)
{
    Histogram histogram = {.min = INFINITY, .max = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            histogram.min = values[i] < histogram.min ? values[i] : histogram.min;
            histogram.max = values[i] > histogram.max ? values[i] : histogram.max;
        }
    }
    if (histogram.min > histogram.max)
        return (Histogram){0};
    double width = (histogram.max - histogram.min) / HISTOGRAM_BUCKETS;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            histogram.counts[bucket_of(values[i], histogram.min, width)]++;
    return histogram;
}

/* Sets min and max of a block or more, unless any is not finite. The loops over a whole block
 * here and below have a fixed length and no branch, so that compilers vectorise them. */
static bool find_range(const float *values, size_t count, Histogram *histogram)
{
    float low[BLOCK], high[BLOCK], poison[BLOCK] = {0}; /* 0 * x is NaN unless x is finite */
    for (size_t i = 0; i < BLOCK; i++)
        low[i] = high[i] = values[i];
    for (size_t start = 0; start < count; start += BLOCK) {
        const float *block = values + (start + BLOCK <= count ? start : count - BLOCK);
        for (size_t i = 0; i < BLOCK; i++) {
            low[i] = block[i] < low[i] ? block[i] : low[i];
            high[i] = block[i] > high[i] ? block[i] : high[i];
            poison[i] += 0 * block[i];
        }
    }
    histogram->min = histogram->max = values[0];
    for (size_t i = 0; i < BLOCK; i++) {
        if (isnan(poison[i]))
            return false;
        histogram->min = fmin(histogram->min, low[i]);
        histogram->max = fmax(histogram->max, high[i]);
    }
    return true;
}

Histogram histogram_of(const float *values, size_t count)
{
    Histogram histogram = {0};
    if (count < BLOCK || !find_range(values, count, &histogram) || histogram.min == histogram.max)
        return histogram_plain(values, count);
    double min = histogram.min, width = (histogram.max - min) / HISTOGRAM_BUCKETS;
    /* Most values fall in a few buckets; with a single tally, each increment would wait for the
     * last. */
    size_t tallies[LANES][HISTOGRAM_BUCKETS + 1] = {{0}}, done = 0;
    for (; done + BLOCK <= count; done += BLOCK) {
        int32_t buckets[BLOCK];
        for (size_t i = 0; i < BLOCK; i++)
            buckets[i] = (int32_t)((values[done + i] - min) / width);
        for (size_t i = 0; i < BLOCK; i += LANES) {
            tallies[0][buckets[i]]++;
            tallies[1][buckets[i + 1]]++;
            tallies[2][buckets[i + 2]]++;
            tallies[3][buckets[i + 3]]++;
        }
    }
    for (; done < count; done++)
        histogram.counts[bucket_of(values[done], min, width)]++;
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t bucket = 0; bucket <= HISTOGRAM_BUCKETS; bucket++)
            histogram.counts[bucket < LAST ? bucket : LAST] += tallies[lane][bucket];
    return histogram;
}
