/* What a run will hold at its peak, entered in its network's budget before it is allocated.
 *
 * Programs and samples enter themselves: see network_program and DataRequest. The rest is here, in
 * the order in which it becomes known. Whatever only saves time (samples in memory, a whole shuffle
 * buffer, the frozen layers' outputs) gets what is spare, and changes no result. */
#pragma once

#include "train/trainer.h"

/* After trainer_build: all that follows from the weights. Fails if that alone does not fit. */
bool estimate_model(Trainer *trainer, Error *error);

/* A MemoryForecast of the programs and logs of the Trainer in `context`. */
size_t estimate_still_to_come(const void *context, size_t samples);

/* Once the data is open and the programs are compiled: the logs, the report and the streams. */
bool estimate_passes(Trainer *trainer, Error *error);
