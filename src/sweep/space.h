/* A spec's `sweep` section, and the points in it that become trials. */
#pragma once

#include "spec/tree.h"

enum { SPACE_MAX_TRIALS = 1000, SPACE_MAX_KNOBS = 100 };

typedef enum Spread { SPREAD_LIST, SPREAD_UNIFORM, SPREAD_LOG_UNIFORM, SPREAD_INT_UNIFORM } Spread;

/* One setting that varies. */
typedef struct Knob {
    const char *path; /* as --set takes it */
    Spread spread;
    const Tree *written; /* for SPREAD_LIST, always a list */
    double low, high;    /* of a range; both can be drawn */
    size_t size;         /* how many values it has; 0 if they cannot be counted */
} Knob;

typedef struct Space {
    Knob *knobs; /* as written, but each after those that hold it */
    size_t knob_count;
    const Tree **values; /* [trial_count][knob_count] */
    size_t trial_count;
} Space;

/* With `draws` 0, or no fewer than there are combinations, the trials are the whole grid, its last
 * knob changing fastest. Otherwise they are drawn, and the first n are the same for any `draws`. */
bool space_build(MemoryPool *pool, const Tree *section, size_t draws, uint64_t seed, Space *space,
                 Error *error);

static inline const Tree *space_value(const Space *space, size_t trial, size_t knob)
{
    return space->values[trial * space->knob_count + knob];
}

/* A copy of `spec` with the trial's values. */
const Tree *space_apply(MemoryPool *pool, const Space *space, size_t trial, const Tree *spec,
                        Error *error);

/* "path=value ..." for a trial, with their places if asked. */
char *space_describe(MemoryPool *pool, const Space *space, size_t trial, bool with_places);

/* Whether `path` is `outer` or a part of it: optimizer.clipnorm is within optimizer. */
bool space_is_within(const char *path, const char *outer);
