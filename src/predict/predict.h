/* One pass over some inputs that gives the outputs of any layers, computing only what they need and
 * a cache does not have. */
#pragma once

#include "data/data.h"
#include "predict/fetch_cache.h"
#include "predict/sinks/sink.h"
#include "runtime/network.h"

typedef struct Prediction {
    Network *network;
    Dataset *data;           /* with a column for each of the model's inputs */
    Sink *sink;              /* begun; its layers, which are distinct, are the ones to fetch */
    const FetchCache *cache; /* may be null */

    /* Set by prediction_run. */
    const bool *computed;    /* by Layer.index */
    double seconds;          /* in the model, without reading or writing */
    size_t non_finite;       /* the samples with a value that is NaN or infinite */
    size_t first_non_finite; /* the position of the first of them */
} Prediction;

/* Fails with a signal's status if one has been caught. */
bool prediction_run(Prediction *prediction, Error *error);

/* What a Prediction will take for so many samples, besides its network and its data. It fits
 * MemoryForecast. */
size_t prediction_bytes(const void *context, size_t samples);

/* Once the data is open, and before the sink begins: enters both in the network's budget. */
bool prediction_budget(const Prediction *prediction, Error *error);
