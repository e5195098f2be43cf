/* validation_split, and what goes wrong with data that is sorted by class. */
#pragma once

#include "data/pipeline/store.h"

/* Divides the store's valid rows. Both sets live as long as the store. */
bool split_for_validation(SampleStore *store, const DataSpec *spec, Notices *notices, RowSet *train,
                          RowSet *validation, Error *error);

/* Warns if the `rows` that train are sorted by class, and the shuffle buffer cannot mix them. */
void split_warn_of_small_buffer(const SampleStore *store, size_t rows, Notices *notices);
