/* Callbacks watch the results and ask the trainer for things. They touch nothing themselves, and
 * all that they remember is a Watch, which checkpoints keep. */
#pragma once

#include "runs/history.h"
#include "runtime/network.h"

typedef enum Direction { DIRECTION_AUTO, DIRECTION_MIN, DIRECTION_MAX } Direction;

/* The first member of the options of every callback that follows a result. */
typedef struct Monitor {
    const char *monitor;
    Direction mode;
    long verbose;
} Monitor;

#define MONITOR_FIELDS                                                                       \
    {FIELD(Monitor, monitor, TEXT), .fallback = "val_loss", .help = "the result to follow"}, \
        {FIELD(Monitor, mode, CHOICE), .fallback = "auto",                                   \
         .choices = (const char *const[]){"auto", "min", "max", NULL},                       \
         .help = "which way is better; auto goes by the result's name"},                     \
    {                                                                                        \
        FIELD(Monitor, verbose, INT),                                                        \
            .fallback = "0", .range = BETWEEN(0, 2),                                         \
            .help = "accepted as in Keras; cnet always says what a callback changes"         \
    }

typedef struct Watch {
    double best; /* NaN until there is one */
    long wait, cooldown;
} Watch;

/* The end of an epoch or of a step, and what the callbacks ask for at it. */
typedef struct Moment {
    MemoryPool *pool;
    Notices *notices;
    size_t epoch, batch;    /* this epoch's number, from 0; the steps done in it */
    const History *results; /* its latest epoch holds what is known now */
    bool has_snapshot;

    float rate;
    bool stop;
    bool snapshot;      /* keep these weights as the ones to end with */
    const char **saves; /* write them to these paths in the run */
    size_t save_count;
} Moment;

typedef struct CallbackType {
    ComponentType component;
    /* Each may be null. */
    bool (*check)(const Component *callback, const Network *network, Error *error);
    void (*after_epoch)(const void *options, Watch *watch, Moment *moment);
    size_t (*step_period)(const void *options); /* after_step is due every so many; 0 for never */
    void (*after_step)(const void *options, Watch *watch, Moment *moment);
} CallbackType;

extern const Family callback_family;

bool callbacks_check(const Network *network, Error *error);

/* The spec's callbacks, and after them the one that keeps best.safetensors. */
List callbacks_in_effect(Network *network);

/* For the callbacks themselves. */

/* Whether training will have a result of that name: always, or only at the end of an epoch. */
bool callback_check_result(const Network *network, const char *name, bool within_epoch, Place place,
                           Error *error);
bool callback_check_monitor(const Component *callback, const Network *network, Error *error);

/* NaN if it is not known. */
double moment_result(const Moment *moment, const char *name);

/* Whether `value` beats `best` by more than `delta`. Any number beats NaN, and NaN beats nothing.
 * `auto_max` is what mode auto decides. */
bool monitor_improves(const Monitor *monitor, bool auto_max, double value, double best,
                      double delta);

/* A ModelCheckpoint for best.safetensors, following what the spec's first one does. */
Component best_checkpoint(Network *network);
