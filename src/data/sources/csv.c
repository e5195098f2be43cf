/* A CSV or TSV table as a source. A record is a row of data. */
#include "formats/csv/csv.h"

#include <errno.h>

#include "base/os/inputs.h"
#include "data/sources/csv_columns.h"
#include "data/sources/csv_dialect.h"
#include "data/sources/csv_files.h"
#include "data/sources/csv_oddities.h"

enum { MAX_QUOTED = 80 }; /* bytes of a cell or a name in a message */

#define EMPTY_COLUMN "the column seems to be empty; choose others with {path: ..., columns: ...}"

#define FEATURES_HINT(type) "write features: {COLUMN: " type ", ...} in place of columns"

/* How the feeds use a column. It may be in several ways, or in none. */
enum { USE_NUMBER = 1, USE_TEXT = 2, USE_INPUT = 4 };

/* Neighbouring columns that are read in the same way. */
typedef struct ColumnRun {
    size_t first, count;
    unsigned uses;
} ColumnRun;

typedef struct CsvReader {
    CsvLayout layout;
    ColumnList *chosen;  /* of each feed */
    bool *is_contiguous; /* of each feed */
    const char *image_folder;
    ColumnRun *runs;
    size_t run_count;
    CsvOddities oddities;
} CsvReader;

static void plan_runs(DataSource *source, CsvReader *csv)
{
    uint8_t *uses = pool_alloc(source->pool, csv->layout.width, 1);
    for (size_t f = 0; f < source->feed_count; f++) {
        const ColumnList *columns = &csv->chosen[f];
        if (source->feeds[f]->content == CONTENT_CELLS)
            continue;
        csv->is_contiguous[f] = true;
        for (size_t i = 0; i < columns->count; i++) {
            uses[columns->indices[i]] |=
                source->feeds[f]->content == CONTENT_NUMBERS ? USE_NUMBER : USE_TEXT;
            uses[columns->indices[i]] |= source->feeds[f]->port.is_target ? 0 : USE_INPUT;
            csv->is_contiguous[f] &= columns->indices[i] == columns->indices[0] + i;
        }
    }
    for (size_t i = 0; i < csv->layout.width; i++) {
        if (i && uses[i] == uses[i - 1] && !(uses[i] & USE_TEXT))
            csv->runs[csv->run_count - 1].count++;
        else
            POOL_PUSH(source->pool, csv->runs, csv->run_count,
                      (ColumnRun){.first = i, .count = 1, .uses = uses[i]});
    }
}

static void name_column(const CsvLayout *layout, size_t column, Error *error)
{
    if (layout->names)
        error_prepend(error, "column %zu ('%.*s'): ", column + 1, MAX_QUOTED,
                      layout->names[column]);
    else
        error_prepend(error, "column %zu (index %zu): ", column + 1, column);
}

/* Text that is not an image's name is taken for a path only if there is such a file. */
static bool check_paths(const DataSource *source, const CsvReader *csv, size_t index, Error *error)
{
    const PortFeed *feed = source->feeds[index];
    size_t column = csv->chosen[index].indices[0], size = shape_size(feed->port.shape);
    Bytes example = csv->layout.examples[column];
    if (feed->content != CONTENT_IMAGE_PATH || csv->layout.kinds[column] != CSV_TEXT)
        return true;
    if (path_is_regular(csv_image_path(source->pool, feed, csv->image_folder, example)))
        return true;
    if (feed_shape_is_open(feed))
        return fail(error, STATUS_DATA,
                    "%s: %s would read text such as '%.*s'; " FEATURES_HINT(
                        "Category") ", or if "
                                    "these are the names of images, " CSV_FOLDER_HINT,
                    source->path, feed_port_name(feed).text,
                    (int)size_min(example.size, MAX_QUOTED), (const char *)example.data);
    error_set(error, STATUS_DATA,
              "it holds text such as '%.*s', which is not the path of a PNG or JPEG file, but %s "
              "needs %zu numbers",
              (int)size_min(example.size, MAX_QUOTED), (const char *)example.data,
              feed_port_name(feed).text, size);
    if (feed->port.kind == PORT_BINARY && feed->port.shape.rank == 1)
        error_append(error,
                     "; for several labels a row, say what is between them with {path: ..., "
                     "separator: \" \"}, or give it %zu columns of 0 and 1, or for one, "
                     "use softmax and the loss sparse_categorical_crossentropy",
                     size);
    else
        error_append(error, "; give it columns of numbers, or of the paths of images; if these are "
                            "the names of images, " CSV_FOLDER_HINT);
    name_column(&csv->layout, column, error);
    error_prepend(error, "%s: ", source->path);
    return false;
}

static void tell_guesses(const DataSource *source, const CsvLayout *layout)
{
    if (layout->doubtful_title)
        notice_note(source->notices,
                    "%s: row %zu is passed over as a title, since it is unlike the rows below it",
                    source->path, layout->doubtful_title);
    if (layout->doubtful_header)
        notice_note(source->notices,
                    "%s: row %zu is taken as the header; set header: true if it is one, or header: "
                    "false if it is data",
                    source->path, layout->doubtful_header);
    if (layout->short_header == CSV_ROW_NAMES)
        notice_note(source->notices,
                    "%s: the header has %zu cells and the rows have %zu, so the first column is "
                    "taken as the names of the rows, as R writes them",
                    source->path, layout->width - 1, layout->width);
    if (layout->short_header == CSV_LAST_UNNAMED)
        notice_warn(source->notices,
                    "%s: the header has one cell fewer than the rows, and its names are matched "
                    "from the left; give every column a name",
                    source->path);
}

static bool csv_open(DataSource *source, Error *error)
{
    CsvReader *csv = POOL_NEW(source->pool, CsvReader);
    source->state = csv;
    csv->chosen = pool_alloc(source->pool, source->feed_count, sizeof *csv->chosen);
    csv->is_contiguous = pool_alloc(source->pool, source->feed_count, sizeof(bool));
    if (!csv_dialect_find_layout(source, &csv->layout, error))
        return false;
    tell_guesses(source, &csv->layout);
    if (!csv_columns_choose(source, &csv->layout, csv->chosen, error))
        return false;
    csv_dialect_settle(source, csv->chosen, &csv->layout);
    csv->image_folder = csv_find_image_folder(source, &csv->layout);
    for (size_t i = 0; i < source->feed_count; i++)
        if (!check_paths(source, csv, i, error))
            return false;
    plan_runs(source, csv);
    return true;
}

static bool csv_next(const DataSource *source, SourceCursor *cursor, RawRecord *record,
                     Error *error)
{
    CsvReader *csv = source->state;
    if (!cursor->stream) {
        cursor->stream = stream_open_text(source->files[0], error);
        if (!cursor->stream)
            return false;
        if (!stream_skip(cursor->stream, csv->layout.preamble, error))
            return false;
        cursor->place = csv->layout.preamble_lines;
    }
    CsvRow row;
    if (!csv_read_row(cursor->stream, source->path, &csv->layout, &cursor->place, &row, error))
        return false;
    cursor->ended = !row.text.data;
    csv_oddities_watch(&csv->oddities, source, cursor, &row);
    if (!cursor->ended) {
        record->bytes = row.text;
        record->place = row.line;
    }
    return true;
}

static const char *describe_bad_cell(Bytes cell, CellSpelling spelling, CsvCellKind column_kind,
                                     bool is_input)
{
    if (spelling == SPELLS_NUMBER)
        return "is too large for float32";
    if (spelling == SPELLS_AMBIGUOUS)
        return CELL_AMBIGUITY "; " CELL_SET_DECIMAL;
    if (!cell.size && column_kind == CSV_EMPTY)
        return "is a missing value, and " EMPTY_COLUMN;
    if (cell_is_missing(cell) && !is_input)
        return "is a missing value; fill it in or remove the row, or in training leave out such "
               "rows with data.pipeline.skip_corrupt: true";
    if (cell_is_missing(cell))
        return "is a missing value; fill it in, or leave out the row or the column (in training, "
               "data.pipeline.skip_corrupt: true leaves out such rows); for gaps in an "
               "input, " FEATURES_HINT("Number");
    if (column_kind == CSV_NUMBER)
        return "is not a finite number";
    return "is not a number; leave the column out with {path: ..., columns: ...}, or for an "
           "input " FEATURES_HINT("Category");
}

static bool read_number(const CsvLayout *layout, size_t column, bool is_input, Bytes cell,
                        float *out, Error *error)
{
    CellNumber number = cell_parse_number(cell, layout->dialect.decimal);
    *out = (float)number.value;
    if (isfinite(*out))
        return true;
    error_set(error, STATUS_DATA, "'%.*s' %s", (int)size_min(cell.size, MAX_QUOTED),
              (const char *)cell.data,
              describe_bad_cell(cell, number.spelling, layout->kinds[column], is_input));
    name_column(layout, column, error);
    return false;
}

/* By the fast path as far as it goes, then one cell by the general one, and so on. */
static bool read_numbers(const CsvLayout *layout, CsvCells *cells, ColumnRun run,
                         MemoryPool *scratch, float *numbers, Error *error)
{
    size_t end = run.first + run.count;
    for (size_t i = run.first; i < end; i++) {
        i += csv_plain_cells(cells, layout->dialect.decimal.symbol, numbers + i, end - i);
        if (i == end)
            break;
        Bytes cell = csv_cell(cells, scratch);
        if (!read_number(layout, i, run.uses & USE_INPUT, cell, &numbers[i], error))
            return false;
    }
    return true;
}

static bool pick_text(const DataSource *source, size_t column, Bytes cell, MemoryPool *scratch,
                      RawValue *values, Error *error)
{
    const CsvReader *csv = source->state;
    if (!cell.size && csv->layout.kinds[column] == CSV_EMPTY) {
        error_set(error, STATUS_DATA, EMPTY_COLUMN);
        name_column(&csv->layout, column, error);
        return false;
    }
    for (size_t f = 0; f < source->feed_count; f++) {
        const PortFeed *feed = source->feeds[f];
        bool is_one_text = feed->content != CONTENT_NUMBERS && feed->content != CONTENT_CELLS;
        if (!is_one_text || csv->chosen[f].indices[0] != column)
            continue;
        RawValue value = {.bytes = cell};
        if (feed->content == CONTENT_IMAGE_PATH)
            value.bytes = bytes_of_text(csv_image_path(scratch, feed, csv->image_folder, cell));
        else
            value.number = cell_parse_number(cell, csv->layout.dialect.decimal).value;
        values[feed->column] = value;
    }
    return true;
}

static const float *gather(const float *numbers, const ColumnList *columns, MemoryPool *scratch)
{
    float *gathered = pool_alloc(scratch, columns->count, sizeof *gathered);
    for (size_t i = 0; i < columns->count; i++)
        gathered[i] = numbers[columns->indices[i]];
    return gathered;
}

static void pick_numbers(const DataSource *source, const float *numbers, MemoryPool *scratch,
                         RawValue *values)
{
    const CsvReader *csv = source->state;
    for (size_t f = 0; f < source->feed_count; f++) {
        const ColumnList *columns = &csv->chosen[f];
        if (source->feeds[f]->content != CONTENT_NUMBERS)
            continue;
        const float *picked = csv->is_contiguous[f] ? numbers + columns->indices[0]
                                                    : gather(numbers, columns, scratch);
        values[source->feeds[f]->column] =
            (RawValue){.bytes = {picked, columns->count * sizeof *picked}, .element = ELEMENT_F32};
    }
}

static void pick_cells(const DataSource *source, Bytes row, const bool *wanted, MemoryPool *scratch,
                       RawValue *values)
{
    const CsvReader *csv = source->state;
    Bytes *all = NULL;
    for (size_t f = 0; f < source->feed_count; f++) {
        const PortFeed *feed = source->feeds[f];
        if (feed->content != CONTENT_CELLS || !wanted[feed->column])
            continue;
        if (!all) {
            all = pool_alloc(scratch, csv->layout.width, sizeof *all);
            CsvCells cells = csv_cells(&csv->layout.dialect, row);
            for (size_t i = 0; i < csv->layout.width; i++)
                all[i] = csv_cell(&cells, scratch);
        }
        const ColumnList *columns = &csv->chosen[f];
        Bytes *picked = pool_alloc(scratch, columns->count, sizeof *picked);
        for (size_t i = 0; i < columns->count; i++)
            picked[i] = all[columns->indices[i]];
        values[feed->column] = (RawValue){.bytes = {picked, columns->count * sizeof *picked}};
    }
}

static bool csv_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                     MemoryPool *scratch, RawValue *values, Error *error)
{
    const CsvReader *csv = source->state;
    const CsvLayout *layout = &csv->layout;
    /* A row of another width has its cells in the wrong columns, which explains any other failure.
     */
    if (!csv_check_width(layout, record->bytes, scratch, error))
        return false;
    float *numbers = NULL;
    for (size_t f = 0; f < source->feed_count && !numbers; f++)
        if (wanted[source->feeds[f]->column] && source->feeds[f]->content == CONTENT_NUMBERS)
            numbers = pool_alloc(scratch, layout->width, sizeof *numbers);
    CsvCells cells = csv_cells(&layout->dialect, record->bytes);
    for (const ColumnRun *run = csv->runs; run < csv->runs + csv->run_count; run++) {
        if (run->uses & USE_TEXT) {
            CsvCells again = cells;
            if (!pick_text(source, run->first, csv_cell(&again, scratch), scratch, values, error))
                return false;
        }
        if (!numbers || !(run->uses & USE_NUMBER))
            csv_skip(&cells, run->count, scratch);
        else if (!read_numbers(layout, &cells, *run, scratch, numbers, error))
            return false;
    }
    if (numbers)
        pick_numbers(source, numbers, scratch, values);
    pick_cells(source, record->bytes, wanted, scratch, values);
    return true;
}

static bool csv_name_rows(const DataSource *source, MemoryPool *pool, RowNames **lists,
                          size_t *count, Error *error)
{
    const CsvReader *csv = source->state;
    return csv_list_row_names(source, &csv->layout, csv->chosen, pool, lists, count, error);
}

static const CsvLayout *csv_table_layout(const DataSource *source)
{
    const CsvReader *csv = source->state;
    return &csv->layout;
}

static void csv_locate_error(const DataSource *source, const RawRecord *record, Error *error)
{
    if (text_ends_with(error->message, strerror(ENOENT)))
        error_append(error, "; if the images are elsewhere, " CSV_FOLDER_HINT);
    error_prepend(error, "%s: row %zu%s", source->path, record->place,
                  text_starts_with(error->message, "column ") ? ", " : ": ");
}

static void add_images_of_row(const CsvReader *csv, Bytes row)
{
    const PortFeed plain = {0}; /* the images in a stated `folder` are a source of their own */
    MemoryPool scratch = {0};
    Error ignored;
    if (csv_check_width(&csv->layout, row, &scratch, &ignored)) {
        CsvCells cells = csv_cells(&csv->layout.dialect, row);
        for (size_t i = 0; i < csv->layout.width; i++) {
            Bytes cell = csv_cell(&cells, &scratch);
            if (csv->layout.kinds[i] == CSV_IMAGE)
                inputs_add(csv_image_path(&scratch, &plain, csv->image_folder, cell));
        }
    }
    pool_free(&scratch);
}

static void csv_add_inputs(DataSource *source)
{
    CsvReader *csv = POOL_NEW(source->pool, CsvReader);
    source->state = csv;
    Error ignored;
    if (!csv_dialect_find_layout(source, &csv->layout, &ignored))
        return;
    bool has_images = false;
    for (size_t i = 0; i < csv->layout.width; i++)
        has_images |= csv->layout.kinds[i] == CSV_IMAGE;
    if (!has_images)
        return;
    csv->image_folder = csv_find_image_folder(source, &csv->layout);
    SourceCursor cursor = {0};
    RawRecord record;
    while (csv_next(source, &cursor, &record, &ignored) && !cursor.ended)
        add_images_of_row(csv, record.bytes);
    stream_close(cursor.stream);
}

const SourceFormat csv_format = {
    .name = FORMAT_CSV,
    .options = "columns features missing header delimiter decimal folder separator",
    .has_fields = true,
    .has_targets = true,
    .recognise = csv_recognise,
    .open = csv_open,
    .next = csv_next,
    .pick = csv_pick,
    .locate_error = csv_locate_error,
    .name_rows = csv_name_rows,
    .table_layout = csv_table_layout,
    .add_inputs = csv_add_inputs,
};
