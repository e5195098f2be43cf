/* What a callback is. Callbacks see the results and ask the trainer for things. They touch nothing
 * themselves, and all that they remember is a CallbackState, which checkpoints keep.
 *
 * A new one is a file here and a line in callback_list.c. */
#pragma once

#include "runs/history.h"
#include "train/spec.h"

typedef struct CallbackState {
    double best;   /* NaN until there is one */
    long wait;     /* epochs since the last improvement */
    long cooldown; /* epochs until `wait` counts again */
} CallbackState;

/* What the callbacks are told at the end of an epoch or of a step, and what they ask for. */
typedef struct CallbackContext {
    MemoryPool *pool; /* lasts until their requests are met */
    Notices *notices;
    const Objective *objective;
    size_t epoch;           /* counted from 0 */
    size_t batch;           /* the steps done in this epoch */
    size_t iteration;       /* the steps done in all */
    const History *results; /* its latest epoch holds what is known so far */
    size_t snapshot_epoch;  /* of the weights to end with, from 1; 0 if there are none yet */

    float rate; /* the learning rate, which they may change */
    bool stop;
    bool snapshot;      /* keep these weights as the ones to end with */
    const char **saves; /* write them to these paths in the run */
    size_t save_count;
} CallbackContext;

/* Each function may be null. */
typedef struct CallbackType {
    ComponentType component;
    bool has_monitor; /* its options begin with a Monitor */
    /* Checks its options against the rest of the spec. */
    bool (*check)(const Component *callback, const Spec *spec, const Objective *objective,
                  Error *error);
    bool (*takes_snapshots)(const Component *callback); /* whether it ever asks for one */
    void (*after_epoch)(const void *options, CallbackState *state, CallbackContext *context);
    size_t (*step_period)(const void *options); /* after_step is due every so many; 0 for never */
    void (*after_step)(const void *options, CallbackState *state, CallbackContext *context);
} CallbackType;

/* Reads a whole number of steps from 1 up, as save_freq and update_freq may hold. */
static inline bool callback_parse_steps(const char *text, size_t *steps)
{
    const double limit = 1e15; /* a double counts exactly up to here */
    double number;
    if (!number_parse(text, &number))
        return false;
    if (!(number >= 1 && number < limit && number == floor(number)))
        return false;
    *steps = (size_t)number;
    return true;
}
