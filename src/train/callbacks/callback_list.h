/* The registry of callbacks, and a run's list of them. */
#pragma once

#include "train/callbacks/callback.h"

extern const Family callback_family;

typedef enum CallbackEvent { CALLBACK_AFTER_STEP, CALLBACK_AFTER_EPOCH } CallbackEvent;

bool callbacks_check(const Spec *spec, const Objective *objective, Error *error);

/* The spec's callbacks, and after them the one that keeps best.safetensors. */
List callbacks_in_effect(MemoryPool *pool, const Spec *spec);

/* Whether any may ask to keep a copy of the weights. */
bool callbacks_take_snapshots(List callbacks);

/* Whether any wants to run once so many steps are done. */
bool callbacks_due_after_step(List callbacks, size_t iteration);

/* Runs those that want the event, in order. `states` has one for each callback. */
void callbacks_run(List callbacks, CallbackState *states, CallbackEvent event,
                   CallbackContext *context);
