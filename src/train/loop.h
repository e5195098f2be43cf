/* The training loop. */
#pragma once

#include "train/trainer.h"

/* Trains until no work is left or trainer->signal is set, which is no failure, and saves the state
 * either way. Every rank calls it; the leader's run writer and observer must have begun. */
bool loop_run(Trainer *trainer, Error *error);
