/* What cnet train --folds shares with cnet predict. */
#pragma once

#include "cli/locate.h"

/* Writes what cnet predict --split validation --loss would for these folds, to a CSV file in their
 * directory. It prints nothing but warnings, and leaves call->result alone. */
bool predict_out_of_fold(const Invocation *call, const ModelFiles *folds, const char *path,
                         const char *data_dir, Error *error);
