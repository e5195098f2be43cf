/* `standardize: true` on a target. */
#pragma once

#include "train/trainer.h"

/* Once the training data is open: gives each such target a mean and a deviation, in the record and
 * in the model. They are those of the run that is resumed, or of initial weights that learnt the
 * same columns, or else of the training rows. */
bool standardize_targets(Trainer *trainer, Error *error);
