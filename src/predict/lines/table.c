/* Lines of CSV. A file's layout is sniffed from hundreds of rows, but here the first line must be
 * answered before a second comes. So that line decides, together with what training recorded. */
#include "base/text/unicode.h"
#include "features/columns.h"
#include "formats/csv/csv.h"
#include "formats/image/image.h"
#include "formats/text/encoding.h"
#include "predict/lines/syntax.h"

#define AS_A_FILE "to read all the input as a file is read, give --x " PATH_STANDARD_INPUT

enum { MIN_NUMBERED_HEADER = 16 }; /* as in csv_sniff */

typedef struct TableLines {
    CsvLayout layout;        /* it has no width until a line has had one that fits */
    const size_t *positions; /* of the form's cells */
    ColumnList kept;
} TableLines;

typedef struct TableRow {
    Bytes *cells;
    size_t width;
    size_t filled; /* the cells up to the last that is not empty */
} TableRow;

static TableRow cut_row(MemoryPool *pool, const CsvDialect *dialect, Bytes line)
{
    TableRow row = {0};
    for (CsvCells cells = csv_cells(dialect, line); cells.at && row.width <= CSV_MAX_COLUMNS;) {
        POOL_PUSH(pool, row.cells, row.width, csv_cell(&cells, pool));
        if (row.cells[row.width - 1].size)
            row.filled = row.width;
    }
    return row;
}

static const char **as_names(MemoryPool *pool, TableRow row)
{
    const char **names = pool_alloc(pool, row.width, sizeof *names);
    for (size_t i = 0; i < row.width; i++)
        names[i] = encoding_to_utf8(pool, row.cells[i]);
    if (text_starts_with(names[0], "# ")) /* as numpy.savetxt writes a header */
        names[0] += strlen("# ");
    return names;
}

/* Whether it has the names of the columns: all of them, or any that no number could be mistaken
 * for. */
static bool has_known_names(MemoryPool *pool, const LineReader *reader, TableRow row)
{
    const SampleForm *form = &reader->form;
    List known = {.items = form->names, .count = form->names ? form->cell_count : 0};
    if (reader->stated->columns.count)
        known = reader->stated->columns;
    const char **names = as_names(pool, row);
    for (size_t i = 0; i < known.count; i++) {
        const char *name = LIST_AT(known, char *, i);
        if (isnan(cell_to_number(bytes_of_text(name))) &&
            columns_are_named(&(List){.items = &name, .count = 1}, names, row.width))
            return true;
    }
    return !reader->stated->columns.count && columns_are_named(&known, names, row.width);
}

/* Where the form's cells are in rows like this one, whose `names` may be null. */
static const size_t *place_cells(MemoryPool *pool, const LineReader *reader, TableRow row,
                                 const char *const *names, Error *error)
{
    const SampleForm *form = &reader->form;
    ColumnList chosen = {.count = form->cell_count};
    if (reader->stated->columns.count) {
        if (!columns_choose(pool, &reader->stated->columns, names, row.width, &chosen, error))
            return NULL;
        if (chosen.count == form->cell_count)
            return chosen.indices;
        error_set(error, STATUS_DATA, "%zu columns are chosen, but the model takes %zu",
                  chosen.count, form->cell_count);
        return NULL;
    }
    chosen.indices = pool_alloc(pool, chosen.count, sizeof *chosen.indices);
    if (names && form->names) {
        bool found =
            columns_find(form->names, chosen.count, names, row.width, chosen.indices, error);
        return found ? chosen.indices : NULL;
    }
    if (names && !*names[0] && row.width == chosen.count + 1) { /* pandas's row numbers */
        for (size_t i = 0; i < chosen.count; i++)
            chosen.indices[i] = i + 1;
        return chosen.indices;
    }
    const size_t *positions = form_place_cells(pool, form, row.width, error);
    if (!positions && row.filled + 1 == row.width) /* each line may end in a delimiter */
        positions = form_place_cells(pool, form, row.filled, &(Error){0});
    return positions;
}

/* Training's, unless another gives the known names or a width that fits, and it does not. */
static char find_delimiter(MemoryPool *pool, const LineReader *reader, Bytes line)
{
    enum { HAS_CELLS = 1, HAS_WIDTH, HAS_NAMES };
    const SampleForm *form = &reader->form;
    const char candidates[] = {form->dialect.delimiter, ',', ';', '\t', '|', ' '};
    char best = candidates[0];
    int best_score = 0;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        TableRow row = cut_row(pool, &(CsvDialect){.delimiter = candidates[i]}, line);
        bool is_within_text = i > 0 && (form->cell_count == 1 || candidates[i] == ' ');
        int score = row.width > 1 && !is_within_text ? HAS_CELLS : 0;
        if ((i == 0 || form->cell_count > 1) && place_cells(pool, reader, row, NULL, &(Error){0}))
            score = HAS_WIDTH;
        if ((candidates[i] != ' ' || score) && has_known_names(pool, reader, row))
            score = HAS_NAMES;
        if (score > best_score) {
            best = candidates[i];
            best_score = score;
        }
    }
    return best;
}

/* Another delimiter is another dialect, in which 1.200 may mean another number. Between commas the
 * mark is a point, and between semicolons mostly a comma; either is then no longer certain. */
static DecimalMark find_decimal(const LineReader *reader, char delimiter)
{
    const CsvDialect *trained = &reader->form.dialect;
    if (reader->stated->decimal)
        return (DecimalMark){.symbol = *reader->stated->decimal, .is_certain = true};
    if (delimiter == trained->delimiter)
        return trained->decimal;
    if (delimiter == ',')
        return (DecimalMark){.symbol = '.'};
    char symbol = trained->decimal.symbol;
    return (DecimalMark){.symbol = symbol, .is_doubtful = delimiter == ';' && symbol == '.'};
}

/* pandas names columns 0, 1, 2, ... */
static bool is_numbered_header(TableRow row)
{
    size_t first = !row.cells[0].size;
    for (size_t i = first; i < row.width; i++)
        if (!bytes_equal(row.cells[i], bytes_of_text(short_printf("%zu", i - first).text)))
            return false;
    return row.width >= MIN_NUMBERED_HEADER;
}

static bool has_only_words(TableRow row, DecimalMark decimal)
{
    bool has_word = false;
    for (size_t i = 0; i < row.width; i++) {
        Bytes cell = row.cells[i];
        if (cell_parse_number(cell, decimal).spelling != SPELLS_TEXT || image_has_suffix(cell))
            return false;
        has_word |= !cell_is_missing(cell);
    }
    return has_word;
}

static bool is_header(MemoryPool *pool, const LineReader *reader, TableRow row)
{
    const SampleForm *form = &reader->form;
    DecimalMark decimal = reader->table->dialect.decimal;
    if (source_spec_has(reader->stated, "header"))
        return reader->stated->header;
    if (has_known_names(pool, reader, row) || is_numbered_header(row))
        return true;
    if (!has_only_words(row, decimal))
        return false;
    const size_t *positions = place_cells(pool, reader, row, NULL, &(Error){0});
    if (!positions) /* words alone may still be a text with a stray delimiter */
        return !form->encoder || !form->encoder->is_one_text;
    return !form_accepts(form, cells_gather(pool, row.cells, positions, form->cell_count), decimal);
}

static bool keep_word(LineReader *reader, const char *word, size_t width, Error *error)
{
    TableLines *table = reader->state;
    const char *const *names = table->layout.names;
    MemoryPool *pool = reader->pool;
    ColumnList chosen;
    if (!columns_choose(pool, &(List){.items = &word, .count = 1}, names, width, &chosen, error))
        return false;
    for (size_t i = 0; i < chosen.count; i++) {
        size_t column = chosen.indices[i];
        POOL_PUSH(pool, table->kept.indices, table->kept.count, column);
        POOL_PUSH(pool, reader->kept_names, reader->kept_count,
                  names ? names[column] : pool_printf(pool, "%zu", column));
    }
    return true;
}

/* As kept_cells_open does for a file. */
static bool choose_kept(LineReader *reader, size_t width, Error *error)
{
    for (size_t i = 0; i < reader->keep_count; i++) {
        if (keep_word(reader, reader->keep[i], width, error))
            continue;
        for (char *rest = pool_text(reader->pool, reader->keep[i]); rest;) {
            const char *word = strsep(&rest, ",");
            if (!keep_word(reader, word + strspn(word, " "), width, error)) {
                error_prepend(error, "--keep: ");
                return false;
            }
        }
    }
    return true;
}

/* From here on, every row must have this one's cells. */
static bool settle_width(LineReader *reader, TableRow row, Error *error)
{
    TableLines *table = reader->state;
    MemoryPool scratch = {0};
    const size_t *positions = place_cells(&scratch, reader, row, table->layout.names, error);
    if (positions) {
        size_t count = reader->form.cell_count;
        table->positions = pool_copy(reader->pool, positions, count * sizeof *positions);
        table->layout.width = row.width;
        table->layout.min_width = table->layout.names ? row.filled : row.width;
    }
    pool_free(&scratch);
    return table->positions != NULL;
}

static bool take_header(LineReader *reader, Bytes line, TableRow row, Error *error)
{
    TableLines *table = reader->state;
    table->layout.names = as_names(reader->pool, row);
    table->layout.header = (Bytes){pool_copy(reader->pool, line.data, line.size), line.size};
    if (!settle_width(reader, row, error)) {
        error_prepend(error, "taken for the header: ");
        return false;
    }
    if (!reader->form.names && !source_spec_has(reader->stated, "header"))
        notice_note(
            reader->notices,
            "line %zu is taken for a header; if it is data, give --x '{path: \"-\", header: "
            "false}'",
            reader->lines.number);
    return choose_kept(reader, row.width, error);
}

/* Where training had names, a first line that neither has them nor fits is no mere bad sample. */
static bool begin_without_header(LineReader *reader, TableRow row, Error *error)
{
    const SampleForm *form = &reader->form;
    line_unread(&reader->lines);
    bool fits = settle_width(reader, row, error);
    if (!fits && form->names) {
        error_append(error, ", and it is no header with the column '%s'", form->names[0]);
        if (form->encoder && form->encoder->is_one_text)
            error_append(error, "; for a plain text on each line, give --text -");
        return false;
    }
    if (form->names && !source_spec_has(reader->stated, "header"))
        notice_note(reader->notices,
                    "line %zu is no header, so the columns are taken in the model's order",
                    reader->lines.number);
    size_t usual_width = size_max(form->trained_width, form->cell_count);
    return choose_kept(reader, fits ? row.width : usual_width, error);
}

static void settle_dialect(MemoryPool *pool, LineReader *reader, Bytes line)
{
    TableLines *table = reader->state;
    const char *stated = reader->stated->delimiter;
    char delimiter = stated ? *stated : find_delimiter(pool, reader, line);
    table->layout.dialect = (CsvDialect){.newline = reader->lines.newline,
                                         .delimiter = delimiter,
                                         .decimal = find_decimal(reader, delimiter)};
}

/* Before the header: a blank line, a comment, or the line in which Excel names its delimiter. */
static bool is_preamble(const LineReader *reader, Bytes line)
{
    MemoryPool pool = {0};
    bool is_comment = bytes_start_with(line, "#");
    if (is_comment) {
        CsvDialect dialect = {.delimiter = find_delimiter(&pool, reader, line)};
        TableRow row = cut_row(&pool, &dialect, line);
        is_comment = !place_cells(&pool, reader, row, NULL, &(Error){0}) &&
                     !place_cells(&pool, reader, row, as_names(&pool, row), &(Error){0});
    }
    pool_free(&pool);
    bool is_declaration = bytes_start_with(line, "sep=") && line.size == strlen("sep=") + 1;
    return is_comment || is_declaration || !csv_trim(line).size;
}

/* The delimiter is found in the first plain line, and the row is then read with its quotes. */
static LineOutcome read_first_row(MemoryPool *pool, LineReader *reader, Bytes *line, Error *error)
{
    LineOutcome outcome;
    do
        outcome = line_read(&reader->lines, NULL, line, error);
    while (outcome == LINE_READ && is_preamble(reader, *line));
    if (outcome != LINE_READ)
        return outcome;
    settle_dialect(pool, reader, *line);
    line_unread(&reader->lines);
    return line_read(&reader->lines, reader->table, line, error);
}

static bool begin(LineReader *reader, Error *error)
{
    TableLines *table = POOL_NEW(reader->pool, TableLines);
    reader->state = table;
    reader->table = &table->layout;
    MemoryPool scratch = {0};
    Bytes line;
    LineOutcome outcome = read_first_row(&scratch, reader, &line, error);
    bool ok = false;
    if (outcome == LINE_END) {
        /* No line will be answered, so the kept columns need only their headings. */
        line_reader_keep_by_name(reader);
        ok = true;
    } else if (outcome == LINE_READ) {
        TableRow row = cut_row(&scratch, &table->layout.dialect, line);
        ok = is_header(&scratch, reader, row) ? take_header(reader, line, row, error)
                                              : begin_without_header(reader, row, error);
    }
    pool_free(&scratch);
    if (!ok && outcome != LINE_FAILED) {
        error_prepend(error, "%s: line %zu: ", reader->origin, reader->lines.number);
        error_append(error, "; " AS_A_FILE);
    }
    return ok;
}

/* Unlike in a file, a row of empty cells is a sample, since someone may be waiting for its answer.
 */
static bool is_no_sample(const LineReader *reader, Bytes line)
{
    const CsvLayout *layout = reader->table;
    if (!csv_is_blank(&layout->dialect, line))
        return !csv_is_data(layout, line);
    char delimiter = layout->dialect.delimiter;
    return !bytes_contain(line, '"') && (delimiter == ' ' || !bytes_contain(line, delimiter));
}

static void read_kept(const TableLines *table, Bytes line, MemoryPool *pool, Bytes *kept)
{
    for (size_t i = 0; i < table->kept.count; i++) {
        CsvCells cells = csv_cells(&table->layout.dialect, line);
        csv_skip(&cells, table->kept.indices[i], pool);
        kept[i] = csv_cell_verbatim(&cells, pool);
    }
}

/* R's write.table quotes the header, and puts a quoted name before each row. If the row's last cell
 * is empty, it would pass for one that ends in a delimiter, with every cell in the wrong column. */
static bool may_have_row_name(MemoryPool *pool, const CsvLayout *layout, Bytes line)
{
    if (!bytes_start_with(layout->header, "\"") || !bytes_start_with(line, "\""))
        return false;
    CsvCells cells = csv_cells(&layout->dialect, line);
    return csv_skip(&cells, layout->width + 2, pool) == layout->width + 1;
}

static bool read_row(LineReader *reader, Bytes line, MemoryPool *pool, LineSample *sample,
                     Bytes *kept, Error *error)
{
    const TableLines *table = reader->state;
    const CsvLayout *layout = &table->layout;
    read_kept(table, line, pool, kept);
    if (!layout->width && !settle_width(reader, cut_row(pool, &layout->dialect, line), error))
        return false;
    if (may_have_row_name(pool, layout, line))
        return fail(error, STATUS_DATA,
                    "it has one cell more than the header, as when R writes the names of rows; "
                    "write it with row.names = FALSE, or give the header a cell for each column");
    if (!csv_check_width(layout, line, pool, error))
        return false;
    Bytes *cells = pool_alloc(pool, layout->width, sizeof *cells);
    CsvCells rest = csv_cells(&layout->dialect, line);
    for (size_t i = 0; i < layout->width; i++)
        cells[i] = csv_cell(&rest, pool);
    return form_read_cells(pool, &reader->form,
                           cells_gather(pool, cells, table->positions, reader->form.cell_count),
                           layout->dialect.decimal, sample, error);
}

const LineSyntax table_syntax = {.begin = begin, .is_no_sample = is_no_sample, .read = read_row};
