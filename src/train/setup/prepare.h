/* The steps that trainer_prepare and trainer_reopen share, in their order. */
#pragma once

#include "train/trainer.h"

/* trainer_build, and then a fresh state and memory for the weights and the optimizer's slots.
 * With `shards` 0, there are as many as suit the model. */
bool prepare_model(Trainer *trainer, long threads, size_t shards, Error *error);

bool prepare_weights(Trainer *trainer, InitialWeights initial, Error *error);

/* Opens the data, compiles the programs, and describes both in trainer->record. */
bool prepare_data_and_programs(Trainer *trainer, Error *error);
