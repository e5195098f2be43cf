#include "data/split_targets.h"

#include "data/pipeline/windows.h"

static const SourceSpec *find_source(const List *sources, const PortFeed *feed)
{
    long found = list_find(sources, feed->port.name);
    return found < 0 ? NULL : &LIST_AT(*sources, SourceSpec, found);
}

/* The source by which a split's spec says which file and rows the feed's targets come from. */
static SourceSpec target_source(const SplitSpec *split, const PortFeed *feed)
{
    const SourceSpec *input = &LIST_AT(split->x, SourceSpec, 0);
    const SourceSpec *stated = find_source(&split->y, feed);
    if (!stated)
        return (SourceSpec){.path = input->path, .row_range = input->row_range, .key = input->key};
    SourceSpec source = *stated;
    if (text_equal(source.path, "x")) {
        source.path = input->path;
        source.key = input->key;
    }
    if (!source.rows && text_equal(source.path, input->path))
        source.row_range = input->row_range;
    return source;
}

/* An npz file has other arrays for each split, unless both name the same. */
static bool reads_same_series(const PortFeed *feed, const SourceSpec *other, const char *dir)
{
    const SourceSpec *own = &feed->options;
    if (text_equal(feed->source->format->name, "npz") &&
        !(own->key && other->key && text_equal(own->key, other->key)))
        return false;
    MemoryPool pool = {0};
    bool same = text_equal(path_absolute(&pool, path_join(&pool, dir, own->path)),
                           path_absolute(&pool, path_join(&pool, dir, other->path)));
    pool_free(&pool);
    return same;
}

static void avoid_split(SampleStore *store, const SplitSpec *earlier, const char *dir,
                        RowSet *samples)
{
    for (size_t i = 0; earlier->x.count && i < store->feed_count; i++) {
        const PortFeed *feed = &store->file_feeds[i];
        if (!feed->port.is_target || feed->is_weight)
            continue;
        SourceSpec other = target_source(earlier, feed);
        if (!reads_same_series(feed, &other, dir))
            continue;
        const DataSource *source = feed->source;
        size_t rows = source->is_cut ? source->uncut_rows : source->rows;
        size_t first = source_row_from(other.row_range.first, rows);
        size_t last = source_row_from(other.row_range.last, rows);
        first = size_add(first, window_row(&feed->options.window, 0));
        if (first <= last && last >= source->first_row)
            windows_avoid_rows(store, samples, i, size_sub(first, source->first_row),
                               last - source->first_row);
    }
}

bool split_drop_shared_targets(SampleStore *store, const DataSpec *spec,
                               const StoreRequest *request, RowSet *samples, Error *error)
{
    if (!store_has_windows(store) || request->split == SPLIT_TRAIN)
        return true;
    size_t count = samples->count;
    avoid_split(store, &spec->train, request->dir, samples);
    if (request->split == SPLIT_TEST)
        avoid_split(store, &spec->validation, request->dir, samples);
    const char *path = store->sources[0]->path;
    const char *name = request->split == SPLIT_TEST ? "test" : "validation";
    if (!samples->count)
        return fail(error, STATUS_DATA,
                    "%s: every %s window has targets that an earlier split has too; give each "
                    "split its own rows: A..B, or use %s_split",
                    path, name, name);
    if (samples->count < count)
        notice_warn(
            request->data->notices,
            "%s: %zu of the %zu %s windows have targets that an earlier split has too, and "
            "are left out; let the splits' rows overlap by no more than the targets' offset",
            path, count - samples->count, count, name);
    return true;
}
