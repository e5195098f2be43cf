#include "data/sources/array.h"

#include "data/sources/columns.h"

typedef struct ArrayReader {
    Array array;
    Shape sample;
    size_t row_bytes;
    Columns columns;  /* of the last axis; none means all */
    const char *held; /* a column-major array, which cannot be read row by row */
} ArrayReader;

size_t array_file_size(const Array *array)
{
    size_t size = array->element.size;
    for (size_t i = 0; i < array->rank; i++)
        size = size_mul(size, array->dims[i]);
    return size_add(size, array->header_size);
}

static bool check_size(const Source *source, const ArrayReader *reader, Error *error)
{
    const Array *array = &reader->array;
    size_t promised = array_file_size(array), size;
    if (!stream_measure(array->path, array->member, promised, &size, error))
        return false;
    if (size != promised)
        return fail(error, STATUS_DATA,
                    "%s: the header promises %zu rows of %s (%s%zu bytes), but the file holds %zu "
                    "rows (%zu bytes); %s",
                    source->path, array->dims[0], format_shape(reader->sample).text,
                    promised == SIZE_MAX ? "over " : "", promised,
                    (size - size_min(size, array->header_size)) / size_max(reader->row_bytes, 1),
                    size,
                    size < promised ? "it is truncated, so download or write it again"
                                    : "correct the header's count");
    if (!array->dims[0] || !reader->row_bytes)
        return fail(error, STATUS_DATA, "%s has no samples: its array is empty", source->path);
    if (reader->row_bytes > MAX_RECORD_BYTES)
        return fail(error, STATUS_DATA, "%s: a row takes %s, and the limit is %s", source->path,
                    format_bytes(reader->row_bytes).text, format_bytes(MAX_RECORD_BYTES).text);
    return true;
}

/* The data, aligned to a cache line. */
static const char *read_whole(const Source *source, const Array *array, Error *error)
{
    size_t size = array_file_size(array);
    size_t padding = round_up(array->header_size, CACHE_LINE) - array->header_size;
    char *memory = pool_alloc_large(source->pool, size_add(size, padding), source->path, error);
    if (!memory || !stream_load(array->path, array->member, memory + padding, size, error))
        return NULL;
    return memory + padding + array->header_size;
}

static bool choose_columns(Source *source, ArrayReader *reader, Error *error)
{
    Feed *feed = source->feeds[0];
    if (feed->inherits_columns && shape_fits(reader->sample, feed->port.shape))
        feed->options.columns = (List){0};
    if (!columns_choose(source->pool, &feed->options.columns, NULL, shape_last(reader->sample),
                        &reader->columns, error)) {
        error_prepend(error, "%s: ", source->path);
        return false;
    }
    size_t count = reader->columns.count;
    feed->stored = !count                ? reader->sample
                   : reader->sample.rank ? shape_with_last(reader->sample, count)
                                         : SHAPE(count);
    return true;
}

bool array_open(Source *source, const Array *array, Error *error)
{
    ArrayReader *reader = source->state = POOL_NEW(source->pool, ArrayReader);
    reader->array = *array;
    reader->sample.rank = array->rank - 1;
    memcpy(reader->sample.dims, array->dims + 1, sizeof reader->sample.dims);
    reader->row_bytes = size_mul(shape_size(reader->sample), array->element.size);
    if (!check_size(source, reader, error) || !choose_columns(source, reader, error))
        return false;
    source->feeds[0]->is_bytes = element_is_byte(array->element);
    source->rows = array->dims[0];
    if (array->column_major)
        return (reader->held = read_whole(source, array, error));
    source->bytes = source->rows * reader->row_bytes;
    return true;
}

bool array_next(const Source *source, Cursor *cursor, RawRecord *record, Error *error)
{
    const ArrayReader *reader = source->state;
    const Array *array = &reader->array;
    cursor->ended = cursor->row == source->rows;
    if (cursor->ended || reader->held)
        return true;
    size_t skipped;
    if (!cursor->stream &&
        !((cursor->stream = stream_open(array->path, array->member, error)) &&
          stream_read(cursor->stream, NULL, array->header_size, &skipped, error)))
        return false;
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

static Bytes gather_row(const ArrayReader *reader, size_t row, MemoryPool *scratch)
{
    const Array *array = &reader->array;
    size_t size = array->element.size;
    char *out = pool_alloc(scratch, reader->row_bytes, 1);
    for (size_t i = 0; i < reader->row_bytes / size; i++) {
        size_t at = 0;
        for (size_t axis = array->rank - 1, rest = i; axis > 0; rest /= array->dims[axis--])
            at = at * array->dims[axis] + rest % array->dims[axis];
        memcpy(out + i * size, reader->held + (at * array->dims[0] + row) * size, size);
    }
    return (Bytes){out, reader->row_bytes};
}

static Bytes gather_columns(const ArrayReader *reader, Bytes row, MemoryPool *scratch)
{
    size_t size = reader->array.element.size, line = shape_last(reader->sample) * size;
    char *out = pool_alloc(scratch, row.size / line * reader->columns.count, size), *end = out;
    for (size_t start = 0; start < row.size; start += line)
        for (size_t i = 0; i < reader->columns.count; i++, end += size)
            memcpy(end, (const char *)row.data + start + reader->columns.indices[i] * size, size);
    return (Bytes){out, (size_t)(end - out)};
}

bool array_pick(const Source *source, const RawRecord *record, const bool *wanted,
                MemoryPool *scratch, Value *values, Error *error)
{
    (void)wanted, (void)error;
    const ArrayReader *reader = source->state;
    Bytes row = reader->held ? gather_row(reader, record->row, scratch) : record->bytes;
    values[source->feeds[0]->column] = (Value){
        .bytes = reader->columns.count ? gather_columns(reader, row, scratch) : row,
        .element = reader->array.element,
    };
    return true;
}

bool array_load(const Source *source, Column *column, Error *error)
{
    const ArrayReader *reader = source->state;
    Element element = reader->array.element;
    if (reader->held || reader->columns.count ||
        !(element_is_byte(element) || element_is_float(element)))
        return true;
    column->data = read_whole(source, &reader->array, error);
    return column->data;
}
