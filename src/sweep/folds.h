/* A cross-validation is a sweep over data.fold.index. It is prepared, shared out and resumed like
 * any other, but its record is RUN_FOLDS, and it ends with the mean of its trials, not with the
 * best. */
#pragma once

#include "sweep/sweep.h"

enum { FOLDS_MAX = 100 }; /* predicting has a model and a reading of the data open for each */

/* `overrides`, followed by what makes a spec that of the first of so many folds. */
Overrides folds_overrides(MemoryPool *pool, Overrides overrides, size_t count);

/* The sweep section that gives the others. */
const Tree *folds_section(MemoryPool *pool, size_t count);

/* Whether every fold has trained to its end. */
bool folds_are_trained(const Sweep *sweep);

/* Sets `folds` to what each fold's run says of itself, and `scores` to the mean and the standard
 * deviation of each validation score. That is empty unless all are trained. */
void folds_to_json(const Sweep *sweep, json_t *object);

/* Once no fold is left to train: gives run.json the mean scores, or fails if a fold diverged. */
bool folds_conclude(Sweep *sweep, Error *error);

/* The last checkpoint of each fold of the cross-validation at `path`. All must have finished. */
bool folds_find_checkpoints(MemoryPool *pool, const char *path, const char ***checkpoints,
                            size_t *count, Error *error);
