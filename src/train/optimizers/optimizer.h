/* Optimizers: their options, the slots that they keep, and the numbers of one step. */
#pragma once

#include "ops/update/update.h"

extern const Family optimizer_family;

const Component *optimizer_lr_schedule(const Component *optimizer);
const Clipping *optimizer_clipping(const Component *optimizer);
const Averaging *optimizer_averaging(const Component *optimizer);

/* What a slot is called in checkpoints; null if this optimizer does without it. */
const char *optimizer_slot_name(const Component *optimizer, size_t slot);

/* A bit for each slot that it has. */
unsigned optimizer_slots(const Component *optimizer);

/* `iteration` counts from 0. */
Update optimizer_step(const Component *optimizer, float rate, size_t iteration);
