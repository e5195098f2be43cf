/* Keras's ModelCheckpoint, of which every run has one besides the spec's. */
#pragma once

#include "train/callbacks/callback.h"

extern const CallbackType callback_model_checkpoint;

/* The one for best.safetensors. It follows the result that the spec's first one does. */
Component model_checkpoint_for_best(MemoryPool *pool, const Spec *spec);
