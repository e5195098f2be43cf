/* Everything that a run writes to its directory. Files go through a background writer, in an order
 * that leaves curves and history at least as far along as the last checkpoint. */
#pragma once

#include "formats/events/events.h"
#include "runs/run.h"
#include "train/state.h"

/* Zero is a closed one. */
typedef struct RunWriter {
    Run run;
    Notices *notices;
    const Spec *spec; /* borrowed, as is the network, from run_writer_begin on */
    const Network *network;
    Writer *writer;
    MemoryPool pool;
    Events **folders; /* all that are open, these three among them */
    size_t folder_count;
    Events *root, *train, *validation;
    HistoryFile history;
    SafetensorsBuffer last, weights;
} RunWriter;

/* Given run_writer->run, new or reopened: marks it as running, and writes spec.yaml, and for
 * TensorBoard the graph, the spec and the hyperparameters. */
bool run_writer_begin(RunWriter *run_writer, const Spec *spec, const Network *network,
                      const TrainState *state, Error *error);

/* One more folder of events, which the run writer will close. See events_open. */
Events *run_writer_open_events(RunWriter *run_writer, const char *folder, size_t first_step,
                               Error *error);

/* The curves' points for the latest epoch of the history. `validation` is null if there is none. */
bool run_writer_epoch(RunWriter *run_writer, const TrainState *state, const Tally *validation,
                      Error *error);

/* Whether the two kinds of checkpoint take turns in one buffer. That saves a copy of large weights;
 * with small ones, it is better that neither waits for the other to reach the disk. */
static inline bool run_writer_shares_buffer(const Model *model)
{
    enum { LARGE_WEIGHTS = 32 << 20 };
    return model_bytes(model, 0) > LARGE_WEIGHTS;
}

/* The live weights, under each of these names, which are paths within the run. */
bool run_writer_save_weights(RunWriter *run_writer, const char *const *names, size_t count,
                             Error *error);

/* history.csv, last.safetensors and run.json. `is_last` says that this process will save no more.
 */
bool run_writer_save_state(RunWriter *run_writer, const TrainState *state, bool is_last,
                           Error *error);

/* Waits for the disk and records the outcome, which `error` has unless `ok`. Returns whether both
 * the run and its writing went well, and sets *status. */
bool run_writer_end(RunWriter *run_writer, bool ok, RunStatus *status, Error *error);

void run_writer_close(RunWriter *run_writer);
