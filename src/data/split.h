/* Dividing the training files between splits, and what goes wrong with data that is sorted by
 * class.
 */
#pragma once

#include "data/pipeline/store.h"

/* Whether a split is only a part of the rows of data.train. */
bool split_is_carved(const DataSpec *spec, SplitName split);

/* Whether split_rows needs store->labels.of_row. */
bool split_needs_classes(const DataSpec *spec);

/* Divides the store's samples into `sets`, by SplitName, which live as long as the store. The
 * set of a split that is not carved out of them is empty. */
bool split_rows(SampleStore *store, const DataSpec *spec, Notices *notices,
                RowSet sets[SPLIT_COUNT], Error *error);

/* Warns if the `rows` that train are sorted by class, and the shuffle buffer cannot mix them. */
void split_warn_of_small_buffer(const SampleStore *store, size_t rows, Notices *notices);
