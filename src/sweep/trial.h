/* One trial: its spec, its check, and its training as an ordinary run. */
#pragma once

#include "sweep/space.h"
#include "sweep/trial_job.h"
#include "train/trainer.h"

#define VALIDATION_PREFIX "val_"

/* All that a process needs in order to train any trial. */
typedef struct Search {
    const Tree *spec;      /* with the command line's changes, and its sweep section */
    const char *spec_path; /* for the default name and the data's base; it is not read */
    const char *data_dir;  /* in place of data.dir unless that is swept; may be null */
    InitialWeights initial;
    bool reads_as_version_1; /* see DataRequest */
    size_t draws;            /* see space_build */
    uint64_t seed;
    SearchSpace space;
    const char *metric;
    size_t threads;              /* of each trial */
    DatasetCache *dataset_cache; /* the data of them all */
    MemoryBudget budget;         /* that each starts from */
    const char *folder;          /* which holds the trials' runs */
    bool is_stored;              /* it was read from a sweep, not from the user's spec */
    bool is_folds;               /* see folds.h */
} Search;

/* "trial-07", numbered from 1, or the name of a fold; and that within search->folder. */
ShortText trial_name(const Search *search, size_t trial);
char *trial_folder(MemoryPool *pool, const Search *search, size_t trial);

/* Where every trial has its data, unless data.dir is swept. */
const char *trial_data_dir(MemoryPool *pool, const Search *search);

typedef struct TrialFacts {
    size_t epochs;
    bool higher_is_better; /* of the search's metric */
} TrialFacts;

/* Checks all that needs no data. Like the next, it adds the trial's values to an error. */
bool trial_check_spec(const Search *search, size_t trial, TrialFacts *facts, Error *error);

/* Does all that training would before its first step, and mixes the hash of the data into *hash.
 * The spec goes to `pool`, since the dataset cache may refer to it. */
bool trial_check_data(MemoryPool *pool, const Search *search, size_t trial, long threads,
                      Advice *advice, uint64_t *hash, Error *error);

/* Starts the trial's run, or takes it up wherever it was left. It prints only warnings, and stops
 * at a signal if interrupt_catch was called. */
TrialResult trial_run(const Search *search, TrialJob job);
