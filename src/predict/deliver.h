/* From an ensemble to a sink. */
#pragma once

#include "predict/ensemble.h"
#include "predict/kept_cells.h"
#include "predict/sinks/sink.h"

/* The samples with a value that is NaN or infinite. */
typedef struct NonFiniteSamples {
    size_t count;
    size_t first; /* its position */
} NonFiniteSamples;

/* Puts one sample into a sink that has begun. */
bool deliver_sample(Sink *sink, const SinkSample *sample, NonFiniteSamples *non_finite,
                    Error *error);

/* Runs the ensemble, and puts each sample with its kept cells into the sink, which has begun. */
bool deliver_predictions(Ensemble *ensemble, KeptCells *kept, Sink *sink,
                         NonFiniteSamples *non_finite, Error *error);
