/* A small model trains faster on fewer threads, since they would spend the step on meeting. */
#pragma once

#include "train/trainer.h"

/* After trainer_build: leaves the engine no more shards than a training step keeps busy. */
bool shards_fit_step(Trainer *trainer, Error *error);
