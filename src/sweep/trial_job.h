/* What passes between the bracket and whoever trains. Neither holds a pointer, so both can cross a
 * pipe or a network as they are. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Bring this trial, counted from 0, to so many epochs in all; 0 for as many as its spec has. */
typedef struct TrialJob {
    size_t trial, epochs;
} TrialJob;

typedef struct TrialResult {
    size_t trial, epochs;
    size_t kept_epoch; /* that the score is of, from 1 */
    double score;      /* of the weights that it has now; NaN unless it ended well */
    double seconds;    /* of training, in all its jobs */
    Error error;       /* STATUS_OK if it ended well */
} TrialResult;
