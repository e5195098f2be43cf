/* One training run, from a spec or from where an earlier one stopped:
 *
 *     trainer_prepare or trainer_reopen     everything is read and checked, and nothing written
 *     ranks_join                            if network.engine.cluster was set to several ranks
 *     trainer_fit                           makes or continues the run's directory
 *     trainer_close
 */
#pragma once

#include "train/evaluate.h"
#include "train/observe/observer.h"
#include "train/observe/progress.h"
#include "train/save/run_writer.h"
#include "train/setup/frozen_cache.h"

/* Start from zero but for `notices`, and do not move it. */
typedef struct Trainer {
    Notices *notices; /* null on all ranks but the first */
    Network network;
    Dataset *train, *validation; /* the second may be null */
    ProgramRequest request;      /* of the training program, and so of the observer's probe */
    FrozenCache frozen;          /* feeds the training program, but not the probe */
    Program *program;
    Evaluation evaluation;
    List callbacks;
    TrainState state;
    RunWriter run_writer;
    Observer *observer;
    bool profiling;     /* set before trainer_fit: time every op of every step */
    size_t pause_after; /* unless 0, the last epoch for now, though the spec may have more */
    Progress progress;
    json_t *record;   /* what this sitting adds to run.json */
    Status signal;    /* that any rank had when they last agreed */
    RunStatus status; /* after trainer_fit */
} Trainer;

/* Where the weights start: from their initializers, and then from this file if there is one. */
typedef struct InitialWeights {
    const char *path;
    bool only_matching;
} InitialWeights;

/* Given trainer->network.spec, read into the network's pool. */
bool trainer_prepare(Trainer *trainer, InitialWeights initial, long threads, Error *error);

/* Takes over the run at `path`. Of the overrides, the epochs and the data's directory apply. */
bool trainer_reopen(Trainer *trainer, const char *path, Overrides overrides, long threads,
                    Error *error);

/* Whether there are epochs left to train. */
bool trainer_has_work(const Trainer *trainer);

/* Fails with STATUS_SIGINT or STATUS_SIGTERM if it was interrupted, after saving. */
bool trainer_fit(Trainer *trainer, Error *error);

void trainer_close(Trainer *trainer);
