/* CSV and TSV, as spreadsheets, pandas and Kaggle save them. A record is a line of data. */
#include "formats/csv/csv.h"

#include "data/sources/feed.h"

enum { MAX_LINE_BYTES = 32 << 20, SNIFF_BYTES = 256 << 10, SNIFF_LINES = 8 };

enum { USE_NUMBER = 1, USE_TEXT = 2 };

/* Neighbouring columns that are read in the same way. */
typedef struct Run {
    size_t first, count;
    unsigned uses;
} Run;

typedef struct Csv {
    Layout layout;
    Columns *chosen;     /* of each feed */
    bool *is_contiguous; /* of each feed */
    const char *image_folder;
    Run *runs;
    size_t run_count;
} Csv;

/* Text, though a cell may hold a stray control character. */
static bool csv_recognise(Bytes head)
{
    const uint8_t *bytes = head.data;
    size_t controls = 0;
    for (size_t i = 0; i < head.size; i++)
        controls += bytes[i] < ' ' && bytes[i] != '\t' && bytes[i] != '\n' && bytes[i] != '\r';
    return bytes_utf16(head) || controls <= head.size / 32;
}

static bool open_text(const Source *source, Stream **stream, Error *error)
{
    *stream = stream_open(source->files[0], NULL, error);
    return *stream && stream_expect_text(stream, error);
}

static size_t count_bytes(Bytes text, char wanted, size_t enough)
{
    size_t count = 0;
    const char *end = (const char *)text.data + text.size;
    for (const char *at = text.data;
         count < enough && (at = memchr(at, wanted, (size_t)(end - at))); at++)
        count++;
    return count;
}

/* The feeds of one table share its dialect: any of them may state it. */
static SourceSpec shared_options(const Source *source)
{
    SourceSpec options = source->feeds[0]->options;
    for (size_t i = 1; i < source->feed_count; i++) {
        const SourceSpec *other = &source->feeds[i]->options;
        options.delimiter = options.delimiter ? options.delimiter : other->delimiter;
        options.decimal = options.decimal ? options.decimal : other->decimal;
        if (source_sets(other, "header")) {
            options.header = other->header;
            options.written = other->written;
        }
    }
    return options;
}

static bool read_layout(Source *source, Layout *layout, Error *error)
{
    Stream *stream;
    Bytes start;
    size_t wanted = SNIFF_BYTES;
    bool ok = open_text(source, &stream, error);
    while (ok && (ok = stream_peek(stream, wanted, &start, error)) && start.size >= wanted &&
           wanted < MAX_LINE_BYTES &&
           count_bytes(start, '\n', SNIFF_LINES) + count_bytes(start, '\r', SNIFF_LINES) <
               SNIFF_LINES)
        wanted *= 2;
    SourceSpec options = shared_options(source);
    if (ok && !(ok = csv_sniff(source->pool, start, start.size < wanted, &options, layout, error)))
        error_prepend(error, "%s: ", source->path);
    stream_close(stream);
    return ok;
}

static void plan_runs(Source *source, Csv *csv)
{
    uint8_t *uses = pool_alloc(source->pool, csv->layout.width, 1);
    for (size_t f = 0; f < source->feed_count; f++) {
        const Columns *columns = &csv->chosen[f];
        csv->is_contiguous[f] = true;
        for (size_t i = 0; i < columns->count; i++) {
            uses[columns->indices[i]] |=
                source->feeds[f]->content == CONTENT_NUMBERS ? USE_NUMBER : USE_TEXT;
            csv->is_contiguous[f] &= columns->indices[i] == columns->indices[0] + i;
        }
    }
    for (size_t i = 0; i < csv->layout.width; i++) {
        if (i && uses[i] == uses[i - 1] && !(uses[i] & USE_TEXT))
            csv->runs[csv->run_count - 1].count++;
        else
            POOL_PUSH(source->pool, csv->runs, csv->run_count, (Run){i, 1, uses[i]});
    }
}

static const char *image_path(MemoryPool *pool, const char *folder, Bytes cell)
{
    char *name = pool_printf(pool, "%.*s", (int)cell.size, (const char *)cell.data);
    if (strchr(name, '\\') && !path_exists(path_join(pool, folder, name)))
        for (char *at = name; (at = strchr(at, '\\'));)
            *at = '/'; /* written on Windows */
    return path_join(pool, folder, name);
}

/* Paths start from the table, or failing that from the data's folder. */
static const char *find_image_folder(const Source *source, const Layout *layout)
{
    const char *beside = path_folder(source->pool, source->files[0]);
    for (size_t i = 0; i < layout->width; i++)
        if (layout->kinds[i] == CELL_IMAGE &&
            !path_exists(image_path(source->pool, beside, layout->examples[i])) &&
            path_exists(image_path(source->pool, source->dir, layout->examples[i])))
            return pool_text(source->pool, source->dir);
    return beside;
}

static bool csv_open(Source *source, Error *error)
{
    Csv *csv = source->state = POOL_NEW(source->pool, Csv);
    csv->chosen = pool_alloc(source->pool, source->feed_count, sizeof *csv->chosen);
    csv->is_contiguous = pool_alloc(source->pool, source->feed_count, sizeof(bool));
    if (!read_layout(source, &csv->layout, error) ||
        !csv_choose(source, &csv->layout, csv->chosen, error))
        return false;
    csv->image_folder = find_image_folder(source, &csv->layout);
    plan_runs(source, csv);
    return true;
}

static bool next_line(const Source *source, Cursor *cursor, Bytes *line, Error *error)
{
    const Dialect *dialect = &((const Csv *)source->state)->layout.dialect;
    Bytes ahead, rest;
    for (size_t wanted = 1;; wanted = 2 * ahead.size) {
        if (!stream_peek(cursor->stream, wanted, &ahead, error))
            return false;
        rest = ahead;
        if (csv_line(dialect, &rest, line))
            break;
        if (ahead.size > MAX_LINE_BYTES)
            return fail(
                error, STATUS_DATA,
                "%s: row %zu is longer than the limit of %s; is a quote in it never closed?",
                source->path, cursor->place + 1, format_bytes(MAX_LINE_BYTES).text);
        if (ahead.size >= wanted)
            continue;
        if (memchr(ahead.data, dialect->newline, ahead.size) &&
            count_bytes(ahead, '"', SIZE_MAX) % 2)
            return fail(error, STATUS_DATA, "%s: row %zu: a quote is never closed", source->path,
                        cursor->place + 1);
        cursor->ended = !ahead.size;
        *line = ahead;
        rest.size = 0;
        break;
    }
    stream_consume(cursor->stream, ahead.size - rest.size);
    return true;
}

/* Blank lines, comments, and the header again where files were joined. */
static bool is_filler(const Layout *layout, Bytes line)
{
    const Dialect *dialect = &layout->dialect;
    return csv_is_blank(dialect, line) ||
           (bytes_start_with(line, "#") && layout->min_width > 1 &&
            count_bytes(line, dialect->delimiter, SIZE_MAX) + 1 < layout->min_width) ||
           (layout->width > 1 && line.size == layout->header.size &&
            memcmp(line.data, layout->header.data, line.size) == 0 &&
            isnan(csv_plain_number((Bytes){layout->names[layout->width - 1],
                                           strlen(layout->names[layout->width - 1])})));
}

static bool csv_next(const Source *source, Cursor *cursor, RawRecord *record, Error *error)
{
    const Layout *layout = &((const Csv *)source->state)->layout;
    if (!cursor->stream) {
        size_t skipped;
        cursor->place = layout->preamble_lines;
        if (!open_text(source, &cursor->stream, error) ||
            !stream_read(cursor->stream, NULL, layout->preamble, &skipped, error))
            return false;
    }
    do {
        if (!next_line(source, cursor, &record->bytes, error))
            return false;
        record->place = cursor->place + 1;
        cursor->place += 1 + count_bytes(record->bytes, layout->dialect.newline, SIZE_MAX);
    } while (!cursor->ended && is_filler(layout, record->bytes));
    return true;
}

static void name_column(const Layout *layout, size_t column, Error *error)
{
    if (layout->names)
        error_prepend(error, "column %zu ('%.80s'): ", column + 1, layout->names[column]);
    else
        error_prepend(error, "column %zu (index %zu): ", column + 1, column);
}

static bool read_number(const Layout *layout, size_t column, Bytes cell, float *out, Error *error)
{
    double number;
    char mark;
    Spelling spelling = csv_number(&layout->dialect, cell, &number, &mark);
    *out = (float)number;
    if (spelling == SPELLS_NUMBER && isfinite(*out))
        return true;
    const char *problem =
        spelling == SPELLS_NUMBER ? "is too large for float32"
        : spelling == SPELLS_AMBIGUOUS
            ? "could have a decimal mark or a separator of thousands; set decimal to \".\" or \",\""
        : label_is_missing(cell)
            ? "is a missing value; fill it in, or leave out the row or the column"
        : layout->kinds[column] == CELL_NUMBER
            ? "is not a finite number"
            : "is not a number; leave the column out with {path: ..., columns: ...}";
    error_set(error, STATUS_DATA, "'%.*s' %s", (int)size_min(cell.size, 80),
              (const char *)cell.data, problem);
    name_column(layout, column, error);
    return false;
}

static bool read_numbers(const Layout *layout, Cells *cells, Run run, MemoryPool *scratch,
                         float *numbers, Error *error)
{

    for (size_t i = run.first, end = i + run.count; i < end; i++) {
        i += csv_plain_cells(cells, layout->dialect.decimal, numbers + i, end - i);
        if (i < end &&
            !read_number(layout, i, cells->at ? csv_cell(cells, scratch) : (Bytes){"", 0},
                         &numbers[i], error))
            return false;
    }
    return true;
}

/* A row of another width has its cells in the wrong columns, which explains any other failure. */
static bool check_width(const Layout *layout, Bytes line, MemoryPool *scratch, Error *error)
{
    Cells cells = csv_cells(&layout->dialect, line);
    size_t count = csv_skip(&cells, layout->width, scratch), width = count;
    for (; cells.at; count++)
        width = csv_cell(&cells, scratch).size ? count + 1 : width;
    return (width >= layout->min_width && width <= layout->width) ||
           fail(error, STATUS_DATA, "it has %zu cell%s, but the table has %zu columns", width,
                width == 1 ? "" : "s", layout->width);
}

static void pick_text(const Source *source, size_t column, Bytes cell, MemoryPool *scratch,
                      Value *values)
{
    const Csv *csv = source->state;
    for (size_t f = 0; f < source->feed_count; f++) {
        const Feed *feed = source->feeds[f];
        Value *value = &values[feed->column];
        char mark;
        if (feed->content == CONTENT_NUMBERS || csv->chosen[f].indices[0] != column)
            continue;
        *value = (Value){.bytes = cell};
        if (feed->content == CONTENT_IMAGE_PATH) {
            const char *path = image_path(scratch, csv->image_folder, cell);
            value->bytes = (Bytes){path, strlen(path)};
        } else if (csv_number(&csv->layout.dialect, cell, &value->number, &mark) != SPELLS_NUMBER) {
            value->number = NAN;
        }
    }
}

static void pick_numbers(const Source *source, const float *numbers, MemoryPool *scratch,
                         Value *values)
{
    const Csv *csv = source->state;
    for (size_t f = 0; f < source->feed_count; f++) {
        const Columns *columns = &csv->chosen[f];
        if (source->feeds[f]->content != CONTENT_NUMBERS)
            continue;
        float *gathered =
            csv->is_contiguous[f] ? NULL : pool_alloc(scratch, columns->count, sizeof(float));
        for (size_t i = 0; gathered && i < columns->count; i++)
            gathered[i] = numbers[columns->indices[i]];
        Bytes bytes = {gathered ? gathered : numbers + columns->indices[0],
                       columns->count * sizeof(float)};
        values[source->feeds[f]->column] = (Value){bytes, ELEMENT_F32, NAN};
    }
}

static bool csv_pick(const Source *source, const RawRecord *record, const bool *wanted,
                     MemoryPool *scratch, Value *values, Error *error)
{
    const Csv *csv = source->state;
    const Layout *layout = &csv->layout;
    if (!check_width(layout, record->bytes, scratch, error))
        return false;
    float *numbers = NULL;
    for (size_t f = 0; f < source->feed_count && !numbers; f++)
        if (wanted[source->feeds[f]->column] && source->feeds[f]->content == CONTENT_NUMBERS)
            numbers = pool_alloc(scratch, layout->width, sizeof *numbers);
    Cells cells = csv_cells(&layout->dialect, record->bytes);
    for (const Run *run = csv->runs; run < csv->runs + csv->run_count; run++) {
        if (run->uses & USE_TEXT) {
            Cells again = cells;
            pick_text(source, run->first, cells.at ? csv_cell(&again, scratch) : (Bytes){"", 0},
                      scratch, values);
        }
        if (!numbers || !(run->uses & USE_NUMBER))
            csv_skip(&cells, run->count, scratch);
        else if (!read_numbers(layout, &cells, *run, scratch, numbers, error))
            return false;
    }
    if (numbers)
        pick_numbers(source, numbers, scratch, values);
    return true;
}

static void csv_blame(const Source *source, const RawRecord *record, Error *error)
{
    error_prepend(error, "%s: row %zu%s", source->path, record->place,
                  text_starts_with(error->message, "column ") ? ", " : ": ");
}

const Format csv_format = {
    .name = "CSV",
    .options = "columns header delimiter decimal",
    .has_fields = true,
    .has_targets = true,
    .recognise = csv_recognise,
    .open = csv_open,
    .next = csv_next,
    .pick = csv_pick,
    .blame = csv_blame,
};
