/* For callbacks that follow one of training's results, such as val_loss. */
#pragma once

#include "train/callbacks/callback.h"

typedef enum Direction { DIRECTION_AUTO, DIRECTION_MIN, DIRECTION_MAX } Direction;

/* The first member of the options of every such callback. */
typedef struct Monitor {
    const char *monitor;
    Direction mode;
    long verbose;
} Monitor;

/* clang-format off */
#define MONITOR_FIELDS                                                                       \
    {FIELD(Monitor, monitor, TEXT), .fallback = "val_loss", .help = "the result to follow"}, \
    {FIELD(Monitor, mode, CHOICE), .fallback = "auto",                                       \
     .choices = (const char *const[]){"auto", "min", "max", NULL},                           \
     .help = "which way is better; auto goes by the metric's type"},                         \
    {FIELD(Monitor, verbose, INT), .fallback = "0", .range = BETWEEN(0, 2),                  \
     .help = "accepted as in Keras; cnet always says what a callback changes"}
/* clang-format on */

/* Fails at `place` unless training will have a result of that name: `within_epoch`, or else at the
 * end of one. */
bool monitor_check_result(const Spec *spec, const Objective *objective, const char *name,
                          bool within_epoch, Place place, Error *error);

/* The same for a callback's `monitor`, at the end of an epoch. */
bool monitor_check(const Component *callback, const Spec *spec, const Objective *objective,
                   Error *error);

/* The latest value of a result; NaN if it is not known. */
double monitor_value(const CallbackContext *context, const char *name);

/* Whether `value` beats `best` by more than `delta`. Any number beats NaN, and NaN beats nothing.
 */
bool monitor_improves(const Monitor *monitor, const Objective *objective, double value, double best,
                      double delta);
