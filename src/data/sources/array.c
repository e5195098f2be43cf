#include "data/sources/array.h"

#include "features/columns.h"

enum { MAX_ROW_BYTES = 256 << 20 };

typedef struct ArrayReader {
    const char *path;
    const ArchiveMember *member;
    ArrayHeader header;
    Shape sample;
    size_t row_bytes;
    ColumnList columns; /* of the last axis; none means all */
    const char *held;   /* a column-major array, which cannot be read row by row */
} ArrayReader;

static bool refuse_size(const DataSource *source, const ArrayReader *reader, size_t size,
                        Error *error)
{
    const ArrayHeader *header = &reader->header;
    size_t promised = array_file_size(header);
    size_t rows = (size - size_min(size, header->size)) / size_max(reader->row_bytes, 1);
    const char *fix = size < promised ? "it is truncated, so download or write it again"
                                      : "correct the header's count";
    return fail(error, STATUS_DATA,
                "%s: the header promises %zu rows of %s (%s%zu bytes), but the file holds %zu "
                "rows (%zu bytes); %s",
                source->path, header->dims[0], format_shape(reader->sample).text,
                promised == SIZE_MAX ? "over " : "", promised, rows, size, fix);
}

static bool check_size(const DataSource *source, const ArrayReader *reader, Error *error)
{
    size_t promised = array_file_size(&reader->header), size;
    if (!stream_measure(reader->path, reader->member, promised, &size, error))
        return false;
    if (size != promised)
        return refuse_size(source, reader, size, error);
    if (!reader->header.dims[0] || !reader->row_bytes)
        return fail(error, STATUS_DATA, "%s has no samples: its array is empty", source->path);
    if (reader->row_bytes > MAX_ROW_BYTES)
        return fail(error, STATUS_DATA, "%s: a row takes %s, and the limit is %s", source->path,
                    format_bytes(reader->row_bytes).text, format_bytes(MAX_ROW_BYTES).text);
    return true;
}

/* The data, aligned to a cache line. Null on failure. */
static const char *read_whole(const DataSource *source, const ArrayReader *reader, Error *error)
{
    size_t size = array_file_size(&reader->header), header_size = reader->header.size;
    size_t padding = round_up(header_size, CACHE_LINE) - header_size;
    char *memory = pool_alloc_large(source->pool, size_add(size, padding), source->path, error);
    if (!memory)
        return NULL;
    if (!stream_load(reader->path, reader->member, memory + padding, size, error))
        return NULL;
    return memory + padding + header_size;
}

/* An array of just what the feed needs is what it seems, unless it is as wide as training's: those
 * columns then put it in another order. */
static bool needs_no_columns(const ArrayReader *reader, const PortFeed *feed)
{
    const PortDecoding *trained = feed->trained;
    bool is_like_training = trained->traits.width == feed->traits.width && !trained->options.header;
    bool is_label = feed_takes_label(feed) && shape_size(reader->sample) == 1;
    return !is_like_training && (is_label || shape_fits(reader->sample, feed->port.shape));
}

static bool choose_columns(DataSource *source, ArrayReader *reader, Error *error)
{
    PortFeed *feed = source->feeds[0];
    feed->traits.width = shape_last(reader->sample);
    if (source_spec_inherits(&feed->options, "columns") && needs_no_columns(reader, feed))
        source_spec_set(source->pool, &feed->options, "columns", NULL);
    if (!columns_choose(source->pool, &feed->options.columns, NULL, shape_last(reader->sample),
                        &reader->columns, error)) {
        error_prepend(error, "%s: ", source->path);
        return false;
    }
    size_t count = reader->columns.count;
    feed->stored = reader->sample;
    if (count)
        feed->stored = reader->sample.rank ? shape_with_last(reader->sample, count) : SHAPE(count);
    return true;
}

bool array_open(DataSource *source, const ArchiveMember *member, const ArrayHeader *header,
                Error *error)
{
    ArrayReader *reader = POOL_NEW(source->pool, ArrayReader);
    *reader = (ArrayReader){.path = source->files[0], .member = member, .header = *header};
    source->state = reader;
    reader->sample.rank = header->rank - 1;
    memcpy(reader->sample.dims, header->dims + 1, sizeof reader->sample.dims);
    reader->row_bytes = size_mul(shape_size(reader->sample), header->element.size);
    if (!check_size(source, reader, error))
        return false;
    if (!choose_columns(source, reader, error))
        return false;
    source->feeds[0]->is_bytes = element_is_byte(header->element);
    source->rows = header->dims[0];
    if (header->column_major) {
        reader->held = read_whole(source, reader, error);
        return reader->held != NULL;
    }
    source->bytes = source->rows * reader->row_bytes;
    return true;
}

bool array_next(const DataSource *source, SourceCursor *cursor, RawRecord *record, Error *error)
{
    const ArrayReader *reader = source->state;
    cursor->ended = cursor->row == source->rows;
    if (cursor->ended || reader->held)
        return true;
    if (!cursor->stream) {
        cursor->stream = stream_open(reader->path, reader->member, error);
        if (!cursor->stream)
            return false;
        if (!stream_skip(cursor->stream, reader->header.size, error))
            return false;
    }
    /* Asking for one byte more makes the last row reach the wrapper's checksum. */
    if (!stream_peek(cursor->stream, reader->row_bytes + 1, &record->bytes, error))
        return false;
    if (record->bytes.size < reader->row_bytes)
        return fail(error, STATUS_DATA, "%s is truncated: it ends in row %zu of %zu", source->path,
                    cursor->row + 1, source->rows);
    record->bytes.size = reader->row_bytes;
    stream_consume(cursor->stream, reader->row_bytes);
    return true;
}

/* One row of a column-major array, in row-major order. */
static Bytes gather_row(const ArrayReader *reader, size_t row, MemoryPool *scratch)
{
    const ArrayHeader *header = &reader->header;
    size_t size = header->element.size;
    char *out = pool_alloc(scratch, reader->row_bytes, 1);
    for (size_t i = 0; i < reader->row_bytes / size; i++) {
        size_t at = 0, rest = i;
        for (size_t axis = header->rank - 1; axis > 0; axis--) {
            at = at * header->dims[axis] + rest % header->dims[axis];
            rest /= header->dims[axis];
        }
        memcpy(out + i * size, reader->held + (at * header->dims[0] + row) * size, size);
    }
    return (Bytes){out, reader->row_bytes};
}

static Bytes gather_columns(const ArrayReader *reader, Bytes row, MemoryPool *scratch)
{
    size_t size = reader->header.element.size, line = shape_last(reader->sample) * size;
    char *out = pool_alloc(scratch, row.size / line * reader->columns.count, size), *end = out;
    for (size_t start = 0; start < row.size; start += line)
        for (size_t i = 0; i < reader->columns.count; i++, end += size)
            memcpy(end, (const char *)row.data + start + reader->columns.indices[i] * size, size);
    return (Bytes){out, (size_t)(end - out)};
}

bool array_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                MemoryPool *scratch, RawValue *values, Error *error)
{
    (void)wanted, (void)error;
    const ArrayReader *reader = source->state;
    Bytes row =
        reader->held ? gather_row(reader, source->first_row + record->row, scratch) : record->bytes;
    values[source->feeds[0]->column] = (RawValue){
        .bytes = reader->columns.count ? gather_columns(reader, row, scratch) : row,
        .element = reader->header.element,
    };
    return true;
}

bool array_load(const DataSource *source, Column *column, Error *error)
{
    const ArrayReader *reader = source->state;
    Element element = reader->header.element;
    if (reader->held || reader->columns.count || source->is_cut ||
        !(element_is_byte(element) || element_is_float(element)))
        return true;
    column->data = read_whole(source, reader, error);
    return column->data != NULL;
}
