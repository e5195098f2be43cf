/* Training's side of a checkpoint: writing one, and reading what a resume needs besides the
 * weights. runtime/checkpoint.h has the format. */
#pragma once

#include "train/state.h"

/* Fills `buffer`, but for sealing it. With a null `state` it has the live weights and no more.
 * For `saved`, see state_to_json. */
bool train_checkpoint_encode(SafetensorsBuffer *buffer, const Spec *spec, const Network *network,
                             const TrainState *state, const HistoryFile *saved, Error *error);

/* Sets the weights, the optimizer's slots and a started state to what they were. */
bool train_checkpoint_restore(const Checkpoint *checkpoint, const Spec *spec, Network *network,
                              TrainState *state, Error *error);
