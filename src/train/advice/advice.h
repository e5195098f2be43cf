/* Things in a spec that are allowed, but are probably mistakes. */
#pragma once

#include "train/spec.h"

/* What has been said. A sweep keeps one for all its trials, so that nothing is said twice. The
 * caller sets `notices`, which may be null, and zeroes the rest. */
typedef struct Advice {
    Notices *notices;
    MemoryPool pool;
    const char **kinds;
    size_t kind_count;
} Advice;

/* Warns once of each kind of mistake, with its place and its fix. The weights must be those that
 * training starts from. It may begin a pass over `train`, and changes nothing else. `validation`
 * may be null. */
void advice_give(Advice *advice, const Spec *spec, const Network *network, Dataset *train,
                 Dataset *validation);

void advice_free(Advice *advice);
