/* Many runs of one spec, with different settings:
 *
 *     sweep_prepare or sweep_reopen     every trial is checked and the data loaded; nothing written
 *     sweep_join_ranks                  the other ranks, if there are any, do the same
 *     sweep_begin                       makes or continues the sweep's directory
 *     sweep_run
 *     sweep_end
 *     sweep_release_ranks, sweep_close  in any case
 *
 * That is rank 0's part. Every other rank calls only sweep_serve and sweep_close.
 *
 * The directory is a run that holds the trials' runs, and at the end the files of the best. So the
 * other commands lock, list, clean and evaluate a sweep as one run. */
#pragma once

#include "sweep/bracket.h"
#include "sweep/trial.h"
#include "train/callbacks/monitor.h"

#define SWEEP_BEST_SPEC "best.yaml"

enum { SWEEP_FORMAT_VERSION = 1 };

/* Each count is negative, and each text null, if it was not given. */
typedef struct SweepRequest {
    Overrides overrides;
    InitialWeights initial;
    long draws, halving, min_epochs;
    bool is_folds; /* see folds.h */
    long folds;
    const char *metric;
    Direction mode;
    long jobs, threads; /* the threads are those of a rank's jobs together */
    bool resumes;
} SweepRequest;

/* When RUN_SWEEP was last written. */
typedef struct SweepSave {
    size_t round, results_since;
    double time, seconds; /* when that was by clock_seconds, and how long it took */
} SweepSave;

/* Start from zero but for the first three, and do not move it. */
typedef struct Sweep {
    Notices *notices; /* null on all ranks but the first */
    Cluster cluster;
    bool ranks_wait; /* the others have yet to be given work or released */
    MemoryPool pool;
    Search search;
    Bracket bracket;
    const char *name, *log_dir; /* of a new sweep */
    size_t jobs;                /* of each rank */
    const char *data_hash;      /* of every trial's data */
    MemoryPool *spec_pools;     /* the specs that the dataset cache refers to */
    size_t spec_pool_count;
    Run run;
    SweepSave saved;
    RunStatus status;
    double began;  /* by clock_seconds, moved back by the time spent before a resume */
    Error failure; /* of the first trial that failed in this process, or an interruption */
} Sweep;

/* What messages and files call a sweep, or a cross-validation. */
typedef struct SweepWords {
    const char *whole, *part; /* "sweep", "trial" */
    const char *parts;        /* also the key of their number in run.json */
    const char *command;      /* that resumes it */
    const char *record;       /* RUN_SWEEP */
} SweepWords;

static inline SweepWords sweep_words(bool is_folds)
{
    if (is_folds)
        return (SweepWords){.whole = "cross-validation",
                            .part = "fold",
                            .parts = "folds",
                            .command = "train",
                            .record = RUN_FOLDS};
    return (SweepWords){.whole = "sweep",
                        .part = "trial",
                        .parts = "trials",
                        .command = "sweep",
                        .record = RUN_SWEEP};
}

bool sweep_prepare(Sweep *sweep, const char *spec_path, const SweepRequest *request, Error *error);

/* Of the request, the data's directory, the jobs and the threads apply. A sweep whose status is
 * then RUN_FINISHED is only to be read. */
bool sweep_reopen(Sweep *sweep, const char *path, const SweepRequest *request, Error *error);

/* From what sweep_to_text gave another rank. It fails if the data is not the same here. */
bool sweep_copy(Sweep *sweep, const char *record, const SweepRequest *request, Error *error);

/* Takes over `command`, which run.json keeps if the sweep is new. */
bool sweep_begin(Sweep *sweep, json_t *command, Error *error);

/* Whether a signal, to this process or to a trial's, says to start no more. */
bool sweep_is_interrupted(const Sweep *sweep);

/* Enters a result in the bracket, tells the user, and saves the record if that is due. */
bool sweep_record(Sweep *sweep, const TrialResult *result, size_t rank, Error *error);

/* `ok` and `error` are those of the training. Fails if the sweep was interrupted, if a trial
 * failed, or if all diverged. */
bool sweep_end(Sweep *sweep, bool ok, Error *error);

void sweep_close(Sweep *sweep);

/* dispatch.c. Trials train in forked processes, until nothing more can start. */
bool sweep_join_ranks(Sweep *sweep, Error *error);
bool sweep_run(Sweep *sweep, Error *error);
void sweep_release_ranks(Sweep *sweep);
bool sweep_serve(Sweep *sweep, const SweepRequest *request, Error *error);

/* record.c: RUN_SWEEP. Loading fills the search, the bracket and the data's hash, given
 * search.is_folds. */
bool sweep_save(Sweep *sweep, Error *error);
bool sweep_save_if_due(Sweep *sweep, Error *error);
bool sweep_load(Sweep *sweep, Error *error);
char *sweep_to_text(MemoryPool *pool, const Sweep *sweep);
bool sweep_from_text(Sweep *sweep, Bytes text, const char *origin, Error *error);

/* A new reference: the trial's number, status, score, values and so on. */
json_t *sweep_trial_to_json(const Sweep *sweep, size_t trial);
