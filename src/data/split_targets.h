/* Splits that are ranges of one series may overlap, since a window needs rows before its targets.
 * Their targets must not. */
#pragma once

#include "data/pipeline/open.h"

/* Removes from the `samples` of a validation or test split those with a target that an earlier
 * split of `spec` has too. Fails if that leaves none. */
bool split_drop_shared_targets(SampleStore *store, const DataSpec *spec,
                               const StoreRequest *request, RowSet *samples, Error *error);
