/* One training run, from a spec or from where an earlier one stopped:
 *
 *     trainer_prepare or trainer_reopen     everything is read and checked, and nothing written
 *     ranks_join                            if network.engine.cluster was set to several ranks
 *     trainer_fit                           makes or continues the run's directory
 *     trainer_close
 *
 * The first two are in setup/, and the epochs and steps in loop.c.
 */
#pragma once

#include "train/advice/advice.h"
#include "train/evaluate.h"
#include "train/observe/collection.h"
#include "train/observe/observer.h"
#include "train/observe/progress.h"
#include "train/save/run_writer.h"
#include "train/setup/frozen_cache.h"

/* The caller sets the first group of members and zeroes the rest. It must not move. */
typedef struct Trainer {
    Notices *notices;            /* null on all ranks but the first */
    DatasetCache *dataset_cache; /* borrowed; may be null */
    Advice *advice;              /* if not null, what earlier trainers have said of their specs */
    bool profiling;              /* time every op of every step */
    size_t pause_after; /* unless 0, the last epoch to train, though the spec may have more */
    Spec spec;          /* in the network's pool, or one that outlives it; not for trainer_reopen */

    bool reads_as_version_1; /* see DataRequest */

    Network network;
    Decoding *initial_decoding; /* of the initial weights; may be null */
    List callbacks;             /* of Component: see callbacks_in_effect */
    Collections collections;
    Dataset *train, *validation; /* the second may be null */
    ProgramRequest request;      /* of the training program, and so of the observer's probe */
    FrozenCache frozen;          /* feeds the training program, but not the probe */
    Program *program;
    Evaluation evaluation;
    TrainState state;
    RunWriter run_writer;
    Observer *observer;
    Progress progress;
    json_t *record;   /* what this process adds to run.json */
    Status signal;    /* that any rank had when they last agreed */
    RunStatus status; /* after trainer_fit */
} Trainer;

/* Builds the spec's network, and checks all of the spec that needs no data. It is the first step of
 * the next two, and enough to describe the model. See engine_start for the two counts. */
bool trainer_build(Trainer *trainer, long threads, size_t shards, Error *error);

/* Gets a new run of the spec ready: its weights, its data and its programs. */
bool trainer_prepare(Trainer *trainer, InitialWeights initial, long threads, Error *error);

/* Takes over the run at `path`. Of the overrides, the epochs and the data's directory apply. */
bool trainer_reopen(Trainer *trainer, const char *path, Overrides overrides, long threads,
                    Error *error);

/* Fails with the signal's status if it was interrupted, after saving. */
bool trainer_fit(Trainer *trainer, Error *error);

void trainer_close(Trainer *trainer);

/* For the training program, given the samples of a batch over all ranks. */
ProgramRequest trainer_request(const Trainer *trainer, size_t batch_size);

/* Whether there are epochs left to train. */
static inline bool trainer_has_work(const Trainer *trainer)
{
    const TrainState *state = &trainer->state;
    bool paused = trainer->pause_after && state->epoch >= trainer->pause_after;
    return !state->stopped && !paused && state->epoch < (size_t)trainer->spec.fit.epochs;
}

/* The samples of a full batch, over all ranks. The data must be open. */
static inline size_t trainer_batch_size(const Trainer *trainer)
{
    return size_min((size_t)trainer->spec.fit.batch_size, dataset_count(trainer->train));
}

/* The steps taken in the epoch under way. */
static inline size_t trainer_epoch_steps(const Trainer *trainer)
{
    return divide_up(trainer->state.position, (size_t)trainer->spec.fit.batch_size);
}
