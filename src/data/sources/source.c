#include "data/sources/source.h"

bool source_cut(DataSource *source, const SourceSpec *options, Error *error)
{
    size_t first = source_row_from(options->row_range.first, source->rows);
    size_t last = source_row_from(options->row_range.last, source->rows);
    if (first > last || last >= source->rows)
        return fail(error, STATUS_DATA,
                    "%s: rows: %s is not a range within its %zu samples, which are 0..%zu",
                    source->path, options->rows, source->rows, source->rows - 1);
    size_t count = last - first + 1;
    source->bytes = source->bytes / source->rows * count;
    source->uncut_rows = source->rows;
    source->rows = count;
    source->first_row = first;
    source->is_cut = true;
    if (source->names)
        source->names += first;
    return true;
}

static bool skip_to_first_row(const DataSource *source, SourceCursor *cursor, Error *error)
{
    RawRecord skipped;
    for (size_t i = 0; source->format->next && i < source->first_row && !cursor->ended; i++)
        if (!source->format->next(source, cursor, &skipped, error))
            return false;
    return true;
}

bool source_next(const DataSource *source, SourceCursor *cursor, RawRecord *record, Error *error)
{
    *record = (RawRecord){.bytes = {"", 0}, .row = cursor->row};
    if (!cursor->row && !skip_to_first_row(source, cursor, error))
        return false;
    if (!source->format->next || source->is_cut)
        cursor->ended |= cursor->row == source->rows;
    if (source->format->next && !cursor->ended &&
        !source->format->next(source, cursor, record, error))
        return false;
    if (!cursor->ended)
        cursor->row++;
    return true;
}

void source_locate_error(const DataSource *source, const RawRecord *record, Error *error)
{
    size_t row = source->first_row + record->row;
    if (source->format->locate_error)
        source->format->locate_error(source, record, error);
    else
        error_prepend(error, "%s: row %zu (index %zu): ", source->path, row + 1, row);
}

bool source_pick_one(const PortFeed *feed, const RawRecord *record, MemoryPool *scratch,
                     RawValue *value)
{
    const DataSource *source = feed->source;
    size_t columns = source->feeds[source->feed_count - 1]->column + 1;
    bool *wanted = pool_alloc(scratch, columns, sizeof *wanted);
    RawValue *values = pool_alloc(scratch, columns, sizeof *values);
    wanted[feed->column] = true;
    Error ignored; /* it is reported, or the sample skipped, when the record is decoded */
    if (!source->format->pick(source, record, wanted, scratch, values, &ignored))
        return false;
    *value = values[feed->column];
    return true;
}
