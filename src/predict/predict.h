/* One pass of one network over some inputs that gives the outputs of any layers, computing only
 * what they need and a cache does not have. */
#pragma once

#include "data/data.h"
#include "predict/fetch_cache.h"
#include "runtime/network.h"

/* The results for one sample. */
typedef struct PredictedSample {
    uint32_t id;          /* see dataset_batch_ids */
    const char *file;     /* that it came from; null if it has none of its own */
    const float **values; /* one for each layer */
    float loss;           /* the outputs' losses times their weights, if it was asked for */
    const Batch *batch;   /* that holds its inputs, and any targets */
    size_t index;         /* within that */
} PredictedSample;

/* The caller sets the first group of members, and zeroes the rest. */
typedef struct Prediction {
    Network *network;
    Dataset *data;           /* with a column for each input, and `with_loss` for each target */
    Layers layers;           /* the ones to fetch, which are distinct */
    bool with_loss;          /* only without a cache */
    const FetchCache *cache; /* may be null */
    size_t bytes_a_sample;   /* that the caller holds until the end */
    size_t most_samples;     /* to run at a time; 0 leaves that to the network */

    const PredictedSample *sample; /* the latest; null after the last */
    const bool *computed;          /* by Layer.index */
    double seconds;                /* in the model, without reading or writing */
    struct Predictor *predictor;
} Prediction;

/* How many of so many samples to run at a time. */
size_t prediction_chunk(const Prediction *prediction, size_t samples);

/* What a Prediction will take for so many samples, besides its network and its data. It fits
 * MemoryForecast. */
size_t prediction_bytes(const void *context, size_t samples);

/* Once the data is open: enters the pass and the results in the network's budget. */
bool prediction_budget(const Prediction *prediction, Error *error);

/* The first moves to the first sample, and the second to each later one, in the order of their ids.
 * Both fail with a signal's status if one has been caught. */
bool prediction_begin(Prediction *prediction, Error *error);
bool prediction_next(Prediction *prediction, Error *error);

/* Accepts one that has not begun. It closes neither the network nor the data. */
void prediction_close(Prediction *prediction);
