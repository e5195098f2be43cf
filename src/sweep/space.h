/* A spec's `sweep` section, and the points in it that become trials. */
#pragma once

#include "spec/tree.h"

enum { SPACE_MAX_TRIALS = 1000, SPACE_MAX_PARAMS = 100 };

#define SPACE_MAX_WHOLE 1e15 /* a double holds every whole number up to here */

typedef enum Distribution {
    DISTRIBUTION_LIST,
    DISTRIBUTION_UNIFORM,
    DISTRIBUTION_LOG_UNIFORM,
    DISTRIBUTION_INT_UNIFORM
} Distribution;

/* One setting that varies. */
typedef struct SweepParam {
    const char *path; /* as --set takes it */
    Distribution distribution;
    const Tree *written; /* for DISTRIBUTION_LIST, always a list */
    double low, high;    /* of a range; both can be drawn */
    size_t size;         /* how many values it has; 0 if they cannot be counted */
} SweepParam;

typedef struct SearchSpace {
    SweepParam *params; /* as written, but each after those that hold it */
    size_t param_count;
    const Tree **values; /* [trial_count][param_count] */
    size_t trial_count;
} SearchSpace;

/* With `draws` 0, or no fewer than there are combinations, the trials are the whole grid, its last
 * parameter changing fastest. Otherwise they are drawn, and the first n are the same for any
 * `draws`. */
bool space_build(MemoryPool *pool, const Tree *section, size_t draws, uint64_t seed,
                 SearchSpace *space, Error *error);

static inline const Tree *space_value(const SearchSpace *space, size_t trial, size_t param)
{
    return space->values[trial * space->param_count + param];
}

/* A copy of `spec` with the trial's values. */
const Tree *space_apply(MemoryPool *pool, const SearchSpace *space, size_t trial, const Tree *spec,
                        Error *error);

/* "path=value ..." for a trial, with their places if asked. */
char *space_describe(MemoryPool *pool, const SearchSpace *space, size_t trial, bool with_places);

/* Whether `path` is `outer` or a part of it: optimizer.clipnorm is within optimizer. */
bool space_is_within(const char *path, const char *outer);
