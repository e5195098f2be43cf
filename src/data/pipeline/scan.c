/* A first reading of a source, for what its header cannot say: the rows, the class names, and the
 * files that a table lists. */
#include "data/pipeline/steps.h"
#include "formats/text/cell.h"
#include "formats/text/encoding.h"

enum { MAX_CLASSES = 1 << 20, SHOWN_CLASSES = 12 };

typedef struct LabelTally {
    json_t *names;         /* a set; null if the feed's labels are not tallied */
    size_t numbers, words; /* how many labels spell a number, and how many do not */
} LabelTally;

static void tally_add(LabelTally *tally, RawValue value, MemoryPool *scratch)
{
    if (cell_is_missing(value.bytes))
        return;
    if (isnan(value.number))
        tally->words++;
    else
        tally->numbers++;
    const char *name = encoding_to_utf8(scratch, value.bytes);
    if (json_object_size(tally->names) <= MAX_CLASSES && !json_object_get(tally->names, name))
        json_object_set_new_nocheck(tally->names, name, json_null());
}

static size_t classes_of_port(const Port *port)
{
    if (port->kind == PORT_BINARY)
        return 2;
    return port->kind == PORT_ONE_HOT ? shape_last(port->shape) : port->classes;
}

/* Too many classes fail. Too few earn a warning, if they are the training targets'. */
static bool check_classes(const PortFeed *feed, Error *error)
{
    const Port *port = &feed->port;
    size_t expected = classes_of_port(port);
    if (feed->class_count == expected ||
        (feed->class_count < expected && !(port->is_target && feed->source->learns)))
        return true;
    error_set(error, STATUS_DATA, "%s has %zu classes (", feed->source->path, feed->class_count);
    for (size_t i = 0; i < size_min(feed->class_count, SHOWN_CLASSES); i++)
        error_append(error, "%s'%.60s'", i ? ", " : "", feed->classes[i]);
    error_append(error, "%s), but %s has %zu; correct the labels, or give it %zu units",
                 feed->class_count > SHOWN_CLASSES ? ", ..." : "", feed_port_name(feed).text,
                 expected, feed->class_count);
    if (feed->class_count > expected)
        return false;
    notice_warn(feed->source->notices, "%s", error->message);
    return true;
}

/* A few words among numbers are bad cells, which are named when they are decoded. */
static bool has_names(const LabelTally *tally)
{
    enum { MIN_WORDS = 3, MAX_NUMBERS_PER_WORD = 10 };
    if (!tally->numbers)
        return tally->words > 0;
    return tally->words >= MIN_WORDS && MAX_NUMBERS_PER_WORD * tally->words >= tally->numbers;
}

static void adopt_names(PortFeed *feed, const LabelTally *tally)
{
    MemoryPool *pool = feed->source->pool;
    const char *name;
    json_t *unused;
    json_object_foreach (tally->names, name, unused)
        POOL_PUSH(pool, feed->classes, feed->class_count, pool_text(pool, name));
}

static void count_labels(const DataSource *source, const RawRecord *record, const bool *wanted,
                         RawValue *values, LabelTally *tallies)
{
    MemoryPool scratch = {0};
    Error ignored; /* it is reported, or the sample skipped, when the record is decoded */
    if (source->format->pick(source, record, wanted, &scratch, values, &ignored))
        for (size_t i = 0; i < source->feed_count; i++)
            if (tallies[i].names)
                tally_add(&tallies[i], values[source->feeds[i]->column], &scratch);
    pool_free(&scratch);
}

/* The path in a record, or "" if the record is corrupt. */
static const char *row_name(const DataSource *source, const RawRecord *record, size_t column_count)
{
    MemoryPool scratch = {0};
    bool *wanted = pool_alloc(&scratch, column_count, sizeof *wanted);
    RawValue *values = pool_alloc(&scratch, column_count, sizeof *values);
    size_t column = source->feeds[0]->column;
    wanted[column] = true;
    const char *name = "";
    Error ignored; /* as in count_labels */
    if (source->format->pick(source, record, wanted, &scratch, values, &ignored))
        name = pool_text(source->pool, values[column].bytes.data);
    pool_free(&scratch);
    return name;
}

bool scan_row_names(DataSource *source, size_t column_count, Error *error)
{
    if (source->names || source->feeds[0]->content != CONTENT_IMAGE_PATH)
        return true;
    source->names = pool_alloc(source->pool, source->rows, sizeof *source->names);
    SourceCursor cursor = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < source->rows; row++) {
        RawRecord record;
        ok = source_next(source, &cursor, &record, error);
        source->names[row] = ok && !cursor.ended ? row_name(source, &record, column_count) : "";
    }
    stream_close(cursor.stream);
    return ok;
}

/* Counts the rows and their bytes, and fills those `tallies` that have a set of names. */
static bool read_records(DataSource *source, size_t column_count, LabelTally *tallies, Error *error)
{
    MemoryPool pool = {0};
    bool *wanted = pool_alloc(&pool, column_count, sizeof *wanted);
    RawValue *values = pool_alloc(&pool, column_count, sizeof *values);
    bool has_labels = false;
    for (size_t i = 0; i < source->feed_count; i++) {
        wanted[source->feeds[i]->column] = tallies[i].names != NULL;
        has_labels |= tallies[i].names != NULL;
    }
    SourceCursor cursor = {0};
    source->bytes = 0;
    bool ok;
    for (;;) {
        RawRecord record;
        ok = source_next(source, &cursor, &record, error);
        if (!ok || cursor.ended)
            break;
        source->bytes += record.bytes.size;
        if (has_labels)
            count_labels(source, &record, wanted, values, tallies);
    }
    source->rows = cursor.row;
    stream_close(cursor.stream);
    pool_free(&pool);
    return ok;
}

static bool settle_classes(PortFeed *feed, const LabelTally *tally, Error *error)
{
    if (has_names(tally))
        adopt_names(feed, tally);
    if (!feed->classes)
        return true;
    text_sort(feed->classes, feed->class_count);
    return check_classes(feed, error);
}

static bool learns_classes(const PortFeed *feed)
{
    return feed->source->learns && feed->content == CONTENT_LABEL && feed_takes_label(feed) &&
           !feed->classes;
}

bool scan_source(DataSource *source, size_t column_count, Error *error)
{
    MemoryPool pool = {0};
    LabelTally *tallies = pool_alloc(&pool, source->feed_count, sizeof *tallies);
    bool needs_reading = !source->rows;
    for (size_t i = 0; i < source->feed_count; i++) {
        if (learns_classes(source->feeds[i])) {
            tallies[i].names = json_object();
            needs_reading = true;
        }
    }
    bool ok = true;
    if (needs_reading)
        ok = read_records(source, column_count, tallies, error);
    for (size_t i = 0; ok && i < source->feed_count; i++)
        ok = settle_classes(source->feeds[i], &tallies[i], error);
    for (size_t i = 0; i < source->feed_count; i++)
        json_decref(tallies[i].names);
    pool_free(&pool);
    if (ok && !source->rows)
        return fail(error, STATUS_DATA, "%s has no samples", source->path);
    return ok;
}
