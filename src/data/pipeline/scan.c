/* A first reading of a source, for what its header cannot say: the rows, the class names, and the
 * files that a table lists. */
#include "data/pipeline/store.h"
#include "data/sources/feed.h"

enum { MAX_CLASSES = 1 << 20 };

typedef struct Census {
    json_t *names; /* a set */
    size_t numbers, words;
} Census;

static void census_add(Census *census, Value value, MemoryPool *scratch)
{
    if (label_is_missing(value.bytes))
        return;
    *(isnan(value.number) ? &census->words : &census->numbers) += 1;
    const char *name = text_to_utf8(scratch, value.bytes);
    if (json_object_size(census->names) <= MAX_CLASSES && !json_object_get(census->names, name))
        json_object_set_new_nocheck(census->names, name, json_null());
}

static bool check_classes(const Feed *feed, Error *error)
{
    const Port *port = &feed->port;
    size_t expected = port->kind == PORT_BINARY    ? 2
                      : port->kind == PORT_ONE_HOT ? shape_last(port->shape)
                                                   : port->classes;
    if (feed->class_count == expected ||
        (feed->class_count < expected && !(port->is_target && feed->source->learns)))
        return true;
    error_set(error, STATUS_DATA, "%s has %zu classes (", feed->source->path, feed->class_count);
    for (size_t i = 0; i < size_min(feed->class_count, 12); i++)
        error_append(error, "%s'%.60s'", i ? ", " : "", feed->classes[i]);
    error_append(error, "%s), but %s has %zu; correct the labels, or give it %zu units",
                 feed->class_count > 12 ? ", ..." : "", format_port(port).text, expected,
                 feed->class_count);
    if (feed->class_count > expected)
        return false;
    notice_warn(feed->source->notices, "%s", error->message);
    return true;
}

/* A few words among numbers are bad cells, which are named when they are decoded. */
static void adopt_names(Feed *feed, const Census *census)
{
    if (!census->words ||
        (census->numbers && (census->words < 3 || 10 * census->words < census->numbers)))
        return;
    MemoryPool *pool = feed->source->pool;
    const char *name;
    json_t *unused;
    json_object_foreach (census->names, name, unused)
        POOL_PUSH(pool, feed->classes, feed->class_count, pool_text(pool, name));
}

static void count_labels(const Source *source, const RawRecord *record, const bool *wanted,
                         Value *values, Census *censuses)
{
    MemoryPool scratch = {0};
    Error ignored; /* it is reported, or the sample skipped, when the record is decoded */
    if (source->format->pick(source, record, wanted, &scratch, values, &ignored))
        for (size_t i = 0; i < source->feed_count; i++)
            if (censuses[i].names)
                census_add(&censuses[i], values[source->feeds[i]->column], &scratch);
    pool_free(&scratch);
}

bool source_name_rows(Source *source, size_t column_count, Error *error)
{
    const Feed *feed = source->feeds[0];
    if (source->names || feed->content != CONTENT_IMAGE_PATH)
        return true;
    source->names = pool_alloc(source->pool, source->rows, sizeof *source->names);
    Cursor cursor = {0};
    RawRecord record;
    bool ok = true;
    for (size_t row = 0; ok && row < source->rows; row++) {
        MemoryPool scratch = {0};
        bool *wanted = pool_alloc(&scratch, column_count, sizeof *wanted);
        Value *values = pool_alloc(&scratch, column_count, sizeof *values);
        Error ignored; /* as in count_labels */
        wanted[feed->column] = true;
        ok = source_next(source, &cursor, &record, error);
        bool picked = ok && !cursor.ended &&
                      source->format->pick(source, &record, wanted, &scratch, values, &ignored);
        source->names[row] = picked ? pool_text(source->pool, values[feed->column].bytes.data) : "";
        pool_free(&scratch);
    }
    stream_close(cursor.stream);
    return ok;
}

bool source_scan(Source *source, size_t column_count, Error *error)
{
    MemoryPool pool = {0};
    bool *wanted = pool_alloc(&pool, column_count, sizeof *wanted), has_labels = false;
    Value *values = pool_alloc(&pool, column_count, sizeof *values);
    Census *censuses = pool_alloc(&pool, source->feed_count, sizeof *censuses);
    for (size_t i = 0; source->learns && i < source->feed_count; i++) {
        const Feed *feed = source->feeds[i];
        if (feed->content == CONTENT_LABEL && port_takes_label(&feed->port) && !feed->classes) {
            wanted[feed->column] = has_labels = true;
            censuses[i].names = json_object();
        }
    }
    bool ok = true;
    if (has_labels || !source->rows) {
        Cursor cursor = {0};
        RawRecord record;
        source->bytes = 0;
        while ((ok = source_next(source, &cursor, &record, error)) && !cursor.ended) {
            source->bytes += record.bytes.size;
            if (has_labels)
                count_labels(source, &record, wanted, values, censuses);
        }
        stream_close(cursor.stream);
        source->rows = cursor.row;
    }
    for (size_t i = 0; i < source->feed_count; i++) {
        Feed *feed = source->feeds[i];
        adopt_names(feed, &censuses[i]);
        if (feed->classes) {
            text_sort(feed->classes, feed->class_count);
            ok = ok && check_classes(feed, error);
        }
        json_decref(censuses[i].names);
    }
    pool_free(&pool);
    return ok && (source->rows || fail(error, STATUS_DATA, "%s has no samples", source->path));
}
