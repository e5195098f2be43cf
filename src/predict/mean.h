/* Averaging the outputs of several networks. */
#pragma once

#include "runtime/meaning.h"

/* The mean of one layer's output for one sample. */
typedef struct LayerMean {
    const Classes *classes;
    size_t terms;  /* how many numbers are summed: the output's, or its classes if it is logits */
    double *sums;  /* zero between samples */
    float *values; /* the result, and until then room for probabilities */
} LayerMean;

/* One for each layer. */
LayerMean *layer_means_new(MemoryPool *pool, Layers layers, const OutputMeaning *outputs);

/* A classifier's logits are averaged as the probabilities that they stand for. */
void layer_mean_add(LayerMean *mean, const float *output);

/* Of the `count` outputs that have been added. It is valid until the next is. */
const float *layer_mean_finish(LayerMean *mean, size_t count);
