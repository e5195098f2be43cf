/* The shapes of inputs that a spec leaves to its training data. */
#pragma once

#include "train/spec.h"

/* Writes them into the spec's model, and into its resolved form. Whatever is worth a warning is
 * said when the data is opened for training. */
bool infer_input_shapes(MemoryPool *pool, Spec *spec, Error *error);
