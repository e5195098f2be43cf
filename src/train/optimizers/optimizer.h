/* Optimizers: their options, the slots that they keep, and the numbers of one step. */
#pragma once

#include "model/update_order.h"
#include "ops/update/update.h"

extern const Family optimizer_family;

const Component *optimizer_lr_schedule(const Component *optimizer);
const Clipping *optimizer_clipping(const Component *optimizer);
const Averaging *optimizer_averaging(const Component *optimizer);

/* What a slot is called in checkpoints; null if this optimizer does without it. */
const char *optimizer_slot_name(const Component *optimizer, size_t slot);

/* A bit for each slot that it has. */
unsigned optimizer_slots(const Component *optimizer);

/* Sets the optimizer's part of `step`, for its iteration. It may then point into `order`. */
void optimizer_step(const Component *optimizer, float rate, const UpdateOrder *order, Step *step);
