/* Starting from another model's weights, and reading the data as that model's was read. */
#pragma once

#include "train/trainer.h"

/* `given`, which the spec then records so that it replays the run; or else the spec's own. */
InitialWeights initial_weights_choose(Trainer *trainer, InitialWeights given);

/* Loads them, and keeps in trainer->initial_decoding how their data was read. */
bool initial_weights_load(Trainer *trainer, InitialWeights initial, Error *error);

/* Once the data is open: warns of the columns and classes that are not where the weights expect
 * them. */
void initial_weights_compare(const Trainer *trainer);

/* Sets `*decoding` to the record of the checkpoint or run at `path`, unless that is null. */
bool initial_weights_peek(MemoryPool *pool, const char *path, const Decoding **decoding,
                          Error *error);
