/* Keras's adapt(): statistics that layers take from the data before training begins. */
#pragma once

#include "data/data.h"
#include "exec/engine.h"
#include "model/model.h"

/* Sets the mean, variance and count of each layer that adapts, from what reaches it at inference,
 * in one pass over `data` for each. A layer whose count is not zero, as after loading a checkpoint,
 * is left alone. The other weights must have their values. */
bool adapt_model(const Model *model, const Engine *engine, Dataset *data, Error *error);
