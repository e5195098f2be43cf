/* A first reading of a source, for what its header cannot say: the rows, the class names, and the
 * files that a table lists. */
#include "data/pipeline/label_tally.h"
#include "data/pipeline/steps.h"
#include "data/sources/feed_labels.h"

static void count_labels(const DataSource *source, const RawRecord *record, const bool *wanted,
                         RawValue *values, LabelTally *tallies)
{
    MemoryPool scratch = {0};
    Error ignored; /* it is reported, or the sample skipped, when the record is decoded */
    if (source->format->pick(source, record, wanted, &scratch, values, &ignored))
        for (size_t i = 0; i < source->feed_count; i++)
            if (tallies[i].names)
                label_tally_add(&tallies[i], source->feeds[i], values[source->feeds[i]->column],
                                &scratch);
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

static bool check_has_rows(const DataSource *source, Error *error)
{
    return source->rows || fail(error, STATUS_DATA, "%s has no samples", source->path);
}

bool scan_rows(DataSource *source, size_t column_count, Error *error)
{
    LabelTally *none = pool_alloc(source->pool, source->feed_count, sizeof *none);
    if (!source->rows && !read_records(source, column_count, none, error))
        return false;
    return check_has_rows(source, error);
}

static bool learns_classes(const PortFeed *feed)
{
    return feed->source->learns && feed_has_labels(feed) && feed_reads_names(feed) &&
           !feed->classes.count;
}

bool scan_source(DataSource *source, size_t column_count, Error *error)
{
    MemoryPool pool = {0};
    LabelTally *tallies = pool_alloc(&pool, source->feed_count, sizeof *tallies);
    bool needs_reading = !source->rows;
    for (size_t i = 0; i < source->feed_count; i++) {
        if (learns_classes(source->feeds[i])) {
            tallies[i] = label_tally_new();
            needs_reading = true;
        }
    }
    bool ok = true;
    if (needs_reading)
        ok = read_records(source, column_count, tallies, error);
    for (size_t i = 0; ok && i < source->feed_count; i++)
        ok = label_tally_settle_classes(&tallies[i], source->feeds[i], error);
    for (size_t i = 0; i < source->feed_count; i++)
        label_tally_free(&tallies[i]);
    pool_free(&pool);
    return ok && check_has_rows(source, error);
}

void scan_advise_on_labels(const PortFeed *feed, size_t column_count, Error *error)
{
    DataSource *source = feed->source;
    if (!source->learns || !feed->port.is_target || !feed_has_labels(feed) || feed->classes.count)
        return;
    size_t index = 0;
    while (source->feeds[index] != feed)
        index++;
    LabelTally *tallies = pool_alloc(source->pool, source->feed_count, sizeof *tallies);
    tallies[index] = label_tally_new();
    Error ignored; /* there is an error to report already */
    if (read_records(source, column_count, tallies, &ignored))
        label_tally_advise(&tallies[index], feed, error);
    label_tally_free(&tallies[index]);
}
