#include "data/pipeline/windows.h"

#include <stdlib.h>

static const WindowSpec *window_of(const SampleStore *store, size_t column)
{
    return &store->file_feeds[column].options.window;
}

static bool is_target(const SampleStore *store, size_t column)
{
    return store->file_feeds[column].port.is_target && !store->file_feeds[column].is_weight;
}

/* The sample whose column begins at `row`. Where there can be none, it is past every row. */
static size_t sample_from(const SampleStore *store, size_t column, size_t row)
{
    size_t offset = window_row(window_of(store, column), 0);
    return row < offset ? SIZE_MAX : row - offset + window_last_row(window_of(store, 0));
}

/* The rows that are a sampling_rate apart form a lane. The next two functions keep one count a
 * lane, so their time does not grow with a window's length. */
static size_t count_lanes(const SampleStore *store, const WindowSpec *window)
{
    size_t rate = (size_t)window->sampling_rate;
    return rate > 1 ? size_min(rate, size_max(store->rows, 1)) : 1;
}

static void mark_rows(const SampleStore *store, size_t column, const RowSet *samples, bool *marked)
{
    const WindowSpec *window = window_of(store, column);
    size_t lanes = count_lanes(store, window);
    size_t *steps_left = memory_new(lanes, sizeof *steps_left);
    for (size_t row = 0; row < store->rows; row++) {
        size_t *left = &steps_left[row % lanes];
        if (row_set_has(samples, sample_from(store, column, row)))
            *left = window_steps(window);
        if (*left) {
            marked[row] = true;
            --*left;
        }
    }
    free(steps_left);
}

/* Removes the samples of which the column has a marked row. */
static void drop_samples(SampleStore *store, size_t column, const bool *marked, RowSet *samples)
{
    const WindowSpec *window = window_of(store, column);
    size_t lanes = count_lanes(store, window);
    size_t *clear_ahead = memory_new(lanes, sizeof *clear_ahead);
    if (samples->bits) /* other sets may share them */
        samples->bits = pool_copy(&store->pool, samples->bits, row_set_bytes(samples));
    for (size_t row = store->rows; row-- > 0;) {
        size_t *clear = &clear_ahead[row % lanes], sample = sample_from(store, column, row);
        *clear = marked[row] ? 0 : *clear + 1;
        if (*clear < window_steps(window) && row_set_has(samples, sample))
            row_set_remove(&store->pool, samples, sample);
    }
    free(clear_ahead);
}

/* The rows from where a sample begins to its end. */
static size_t reach(const SampleStore *store)
{
    size_t last = 0;
    for (size_t i = 0; i < store->feed_count; i++)
        last = size_max(last, window_last_row(window_of(store, i)));
    return last + 1;
}

/* With no targets, the last window is the forecast that is wanted, whatever the stride. */
static RowSet all_windows(SampleStore *store)
{
    size_t count = store->rows - reach(store) + 1, first = window_last_row(window_of(store, 0));
    size_t stride = (size_t)window_of(store, 0)->stride;
    bool keeps_last = !store->file_feeds[store->feed_count - 1].port.is_target;
    RowSet samples = {.first = first, .end = first + count, .count = count};
    for (size_t i = 0; i < count - keeps_last; i++)
        if (i % stride)
            row_set_remove(&store->pool, &samples, first + i);
    return samples;
}

static void drop_corrupt(SampleStore *store)
{
    bool *is_corrupt = memory_new(store->rows, sizeof *is_corrupt);
    for (size_t row = 0; row < store->rows; row++)
        is_corrupt[row] = !row_set_has(&store->valid, row);
    for (size_t i = 0; i < store->feed_count; i++)
        drop_samples(store, i, is_corrupt, &store->samples);
    free(is_corrupt);
}

/* Only a window of one row is one class a sample. */
static void count_labels(SampleStore *store)
{
    const PortFeed *feed = store->labels.feed;
    size_t rows_kept = store->labels.of_row ? store->rows : 0;
    store->labels = (LabelStats){0};
    if (!feed || feed->options.window.length > 1 || feed->dtype == DTYPE_F64)
        return;
    store->labels = labels_begin(&store->pool, feed, 1, rows_kept);
    for (size_t sample = store->samples.first; sample < store->samples.end; sample++) {
        uint32_t row = windows_row(store, feed->column, sample, 0);
        Batch batch = {.rows = 1, .columns = store->columns, .index = &row};
        if (row_set_has(&store->samples, sample))
            labels_add(&store->labels, sample, batch_sample(&batch, feed->column, 0));
    }
}

bool windows_cut(SampleStore *store, Notices *notices, Error *error)
{
    store->samples = store->valid;
    if (!store_has_windows(store))
        return true;
    const DataSource *source = store->sources[0];
    if (store->rows < reach(store))
        return fail(error, STATUS_DATA, "%s has %zu rows%s, but one sample's windows need %zu",
                    source->path, store->rows, source->is_cut ? " in its range" : "", reach(store));
    store->samples = all_windows(store);
    size_t count = store->samples.count;
    if (store->valid.count < store->rows)
        drop_corrupt(store);
    if (!store->samples.count)
        return fail(error, STATUS_DATA, "%s: every window has a corrupt row; fill those in",
                    source->path);
    if (store->samples.count < count)
        notice_note(notices, "%s: %zu of the %zu windows have a corrupt row, and are left out",
                    source->path, count - store->samples.count, count);
    count_labels(store);
    return true;
}

RowSet windows_rows(MemoryPool *pool, const SampleStore *store, const RowSet *samples)
{
    if (!store_has_windows(store))
        return *samples;
    bool *is_read = memory_new(store->rows, sizeof *is_read);
    for (size_t i = 0; i < store->feed_count; i++)
        mark_rows(store, i, samples, is_read);
    RowSet rows = row_set_all(store->rows);
    for (size_t row = 0; row < store->rows; row++)
        if (!is_read[row])
            row_set_remove(pool, &rows, row);
    free(is_read);
    return rows;
}

void windows_keep_apart(SampleStore *store, RowSet *samples, const RowSet *others)
{
    if (!store_has_windows(store))
        return;
    bool *is_taken = memory_new(store->rows, sizeof *is_taken);
    for (size_t i = 0; i < store->feed_count; i++)
        if (is_target(store, i))
            mark_rows(store, i, others, is_taken);
    for (size_t i = 0; i < store->feed_count; i++)
        drop_samples(store, i, is_taken, samples);
    free(is_taken);
}

void windows_avoid_rows(SampleStore *store, RowSet *samples, size_t column, size_t first,
                        size_t last)
{
    bool *is_taken = memory_new(store->rows, sizeof *is_taken);
    for (size_t row = first; row <= last && row < store->rows; row++)
        is_taken[row] = true;
    drop_samples(store, column, is_taken, samples);
    free(is_taken);
}

bool windows_share_targets(const SampleStore *store)
{
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i < store->feed_count; i++) {
        if (!is_target(store, i))
            continue;
        first = size_min(first, window_row(window_of(store, i), 0));
        last = size_max(last, window_last_row(window_of(store, i)));
    }
    return store_has_windows(store) && size_sub(last, first) >= (size_t)window_of(store, 0)->stride;
}

/* A target that is only the first row of the next sample, as a next token is, gives little away. */
bool windows_share_rows(const SampleStore *store)
{
    return store_has_windows(store) && reach(store) - 1 > (size_t)window_of(store, 0)->stride;
}
