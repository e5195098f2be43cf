/* Summaries of a model's tensors.
 *
 * Those that a training step fuses away come from a second program, which runs on the same batch
 * just before the step and changes nothing. So the training plan is the same whatever is logged. */
#pragma once

#include "formats/events/events.h"
#include "train/observe/collection.h"

/* A place on TensorBoard's curves. */
typedef struct LogPoint {
    Events *events;
    int64_t step;
    const char *unit; /* "batch" or "epoch", which begins the tags of scalars as in Keras */
} LogPoint;

void probe_log_scalar(LogPoint point, const char *name, double value);

typedef struct Probe {
    const Network *network;
    Program *program; /* null if no collection needs it */
    Layers fetches;
    float *scratch; /* for the largest tensor that is logged */
} Probe;

/* For all that the collections will ask of steps compiled from `training`. */
bool probe_prepare(Probe *probe, Network *network, Collections collections, ProgramRequest training,
                   Error *error);

/* What that takes. */
size_t probe_scratch_bytes(const Network *network, Collections collections, size_t batch_size);
size_t probe_program_bytes(const Network *network, Collections collections,
                           ProgramRequest training);

void probe_run(const Probe *probe, const Step *step);

/* Inputs; and after probe_run, while the weights are still as they were, gradients and outputs. */
void probe_log_step(const Probe *probe, const LogSelection *wanted, const Batch *batch,
                    LogPoint point);

/* Histograms and pictures of the weights as they are. */
void probe_log_weights(const Probe *probe, const LogSelection *wanted, LogPoint point);
