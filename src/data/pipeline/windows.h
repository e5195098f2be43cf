/* Samples that are windows over a store's rows. The store holds each row once. A sample goes by
 * the last row of its first input, which for a forecast is the present, and a RowSet of such rows
 * is a set of samples. Without windows, a row is a sample. */
#pragma once

#include "data/pipeline/store.h"

static inline bool store_has_windows(const SampleStore *store)
{
    return store->file_feeds[0].options.window.length > 0;
}

/* The row of the store that is one `step` of a column of the sample. */
static inline uint32_t windows_row(const SampleStore *store, size_t column, size_t sample,
                                   size_t step)
{
    size_t start = sample - window_last_row(&store->file_feeds[0].options.window);
    return (uint32_t)(start + window_row(&store->file_feeds[column].options.window, step));
}

/* Once the rows are read: sets store->samples, and the labels of windows. */
bool windows_cut(SampleStore *store, Notices *notices, Error *error);

/* The rows that some of the `samples` read. The set is in `pool`. */
RowSet windows_rows(MemoryPool *pool, const SampleStore *store, const RowSet *samples);

/* Removes the `samples` that read a row which is a target of one of the `others`. */
void windows_keep_apart(SampleStore *store, RowSet *samples, const RowSet *others);

/* Removes the `samples` of which a column has one of the rows from `first` to `last`. */
void windows_avoid_rows(SampleStore *store, RowSet *samples, size_t column, size_t first,
                        size_t last);

/* Whether neighbouring samples share rows: as targets of both, or in any way. */
bool windows_share_targets(const SampleStore *store);
bool windows_share_rows(const SampleStore *store);
