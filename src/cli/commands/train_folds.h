/* cnet train --folds, and the resuming of one. */
#pragma once

#include "cli/commands/clean.h"
#include "sweep/sweep.h"

/* `path` is the spec, or the directory if the request resumes. Unless `cleaning` is null, that is
 * done first, in the spec's log directory. Collective. */
bool train_folds(Invocation *call, const char *path, const SweepRequest *request,
                 const CleanRequest *cleaning, Error *error);
