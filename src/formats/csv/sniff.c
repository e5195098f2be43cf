#include "formats/csv/sniff.h"

#include <ctype.h>
#include <math.h>

#include "base/text/text.h"
#include "formats/image/image.h"
#include "formats/text/encoding.h"

/* A preview ends after MAX_LINES lines, or after MAX_CELLS cells once it has MIN_LINES. */
enum { MIN_LINES = 8, MAX_LINES = 200, MAX_CELLS = 1 << 16 };

typedef struct PreviewLine {
    Bytes text;
    size_t offset, end;         /* the bytes before it, and before the next line */
    size_t number, next_number; /* the same in lines */
    Bytes *cells;
    CsvCellKind *kinds;
    size_t width;  /* the cells up to the last that is not empty */
    size_t length; /* all its cells */
    size_t filled; /* the cells that are not empty */
} PreviewLine;

/* The first lines that are not blank. */
typedef struct CsvPreview {
    PreviewLine lines[MAX_LINES];
    size_t count;
    size_t width, agreeing; /* the commonest number of cells, and the lines that have it */
} CsvPreview;

static void cut_lines(MemoryPool *pool, Bytes text, const CsvDialect *dialect, CsvPreview *preview)
{
    const char *start = text.data;
    size_t widths[MAX_LINES], cells = 0;
    *preview = (CsvPreview){0};
    PreviewLine line = {0};
    while (preview->count < MAX_LINES && (cells < MAX_CELLS || preview->count < MIN_LINES)) {
        if (!csv_line(dialect, &text, &line.text))
            break;
        line.offset = line.end;
        line.number = line.next_number;
        line.end = (size_t)((const char *)text.data - start);
        Bytes whole = {start + line.offset, line.end - line.offset};
        line.next_number += bytes_count(whole, dialect->newline, SIZE_MAX);
        if (csv_is_blank(dialect, line.text))
            continue;
        CsvCells all = csv_cells(dialect, line.text);
        widths[preview->count] = csv_skip(&all, SIZE_MAX, pool);
        cells += widths[preview->count];
        preview->lines[preview->count++] = line;
    }
    for (size_t i = 0; i < preview->count; i++) {
        size_t agreeing = 0;
        for (size_t j = 0; j < preview->count; j++)
            agreeing += widths[j] == widths[i];
        if (agreeing >= preview->agreeing) {
            preview->agreeing = agreeing;
            preview->width = widths[i];
        }
    }
}

/* What a text holds if blanks separate its cells. */
typedef struct WordCount {
    size_t words, numbers, fractions;
    bool begins_with_image;
} WordCount;

static WordCount count_words(MemoryPool *pool, Bytes text)
{
    WordCount count = {0};
    for (CsvCells cells = csv_cells(&(CsvDialect){.delimiter = ' '}, text); cells.at;) {
        Bytes word = csv_cell(&cells, pool);
        bool is_number = !isnan(cell_to_number(word));
        count.begins_with_image |= !count.words && image_has_suffix(word);
        count.words++;
        count.numbers += is_number;
        count.fractions += is_number && bytes_contain(word, '.');
    }
    return count;
}

/* Whether a line that is not all numbers could still be one label or one path, as "class 2",
 * "size 1.5" and "trip 3 day 2 a.png" are. */
static bool could_be_one_cell(Bytes line, WordCount count)
{
    if (count.numbers && (count.begins_with_image || bytes_start_with(line, "\"")))
        return false;
    if (count.words <= 2 || image_has_suffix(line))
        return true;
    return count.numbers < 2 && !count.fractions;
}

/* Blanks are also found within cells. So it takes numbers alone, or else rows that all agree. */
static bool blanks_separate(MemoryPool *pool, const CsvPreview *preview)
{
    Bytes first = preview->lines[0].text, last = preview->lines[preview->count - 1].text;
    WordCount count = count_words(pool, last);
    if (count.numbers == count.words)
        return true;
    bool names_one_column = count_words(pool, first).words == 1 && !bytes_start_with(last, "\"");
    if (names_one_column || could_be_one_cell(last, count))
        return false;
    for (size_t i = preview->count / 2; i < preview->count; i++)
        if (count_words(pool, preview->lines[i].text).words != count.words)
            return false;
    return true;
}

/* Whether a cell between tabs is itself numbers in aligned columns, as in UCI's Auto MPG. */
static bool has_aligned_numbers(MemoryPool *pool, Bytes line)
{
    for (CsvCells cells = csv_cells(&(CsvDialect){.delimiter = '\t'}, line); cells.at;) {
        Bytes cell = csv_cell(&cells, pool);
        if (memmem(cell.data, cell.size, "  ", strlen("  ")) &&
            count_words(pool, cell).numbers >= 2)
            return true;
    }
    return false;
}

/* The delimiter in Excel's first line, "sep=;", which then passes for a title; or null. */
static const char *declared_delimiter(Bytes text)
{
    static const char prefix[] = "sep=";
    if (!bytes_start_with(text, prefix) || text.size <= strlen(prefix) + 1)
        return NULL;
    const char *delimiter = bytes_after(text, strlen(prefix)).data;
    return *delimiter && strchr(",;\t|", *delimiter) ? delimiter : NULL;
}

/* The one that cuts most lines into the same number of cells. A comma may also be a decimal mark,
 * so it loses a tie. Blanks are the last resort. */
static char find_delimiter(MemoryPool *pool, Bytes text, CsvDialect dialect, CsvPreview *preview)
{
    const char *declared = declared_delimiter(text);
    if (declared)
        return *declared;
    char best = dialect.decimal.symbol == ',' ? ';' : ',';
    size_t most = 0;
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        dialect.delimiter = *candidate;
        cut_lines(pool, text, &dialect, preview);
        if (preview->width < 2 || preview->agreeing <= most)
            continue;
        if (*candidate == ',' && dialect.decimal.symbol == ',' && !bytes_contain(text, '"'))
            continue;
        best = *candidate;
        most = preview->agreeing;
    }
    if (most && best != '\t')
        return best;
    dialect.delimiter = ' ';
    cut_lines(pool, text, &dialect, preview);
    if (preview->width < 2 || preview->agreeing < most || !blanks_separate(pool, preview))
        return best;
    if (most && !has_aligned_numbers(pool, preview->lines[preview->count - 1].text))
        return best;
    return ' ';
}

/* What the numbers of the preview prove about the decimal mark. */
typedef struct DecimalEvidence {
    size_t points, commas; /* as decimal marks */
    bool has_groups;       /* a number with both */
} DecimalEvidence;

static void add_evidence(DecimalEvidence *evidence, Bytes cell, char mark)
{
    if (mark == '.') {
        evidence->points++;
        evidence->has_groups |= bytes_contain(cell, ',');
    } else if (mark == ',') {
        evidence->commas++;
        evidence->has_groups |= bytes_contain(cell, '.');
    }
}

static CsvCellKind classify_cell(const CsvDialect *dialect, Bytes cell, DecimalEvidence *evidence)
{
    if (!cell.size)
        return CSV_EMPTY;
    CellNumber number = cell_parse_number(cell, dialect->decimal);
    if (number.spelling == SPELLS_TEXT)
        return image_has_suffix(cell) ? CSV_IMAGE : CSV_TEXT;
    add_evidence(evidence, cell, number.proven_mark);
    return CSV_NUMBER;
}

static void classify_line(MemoryPool *pool, const CsvDialect *dialect, PreviewLine *line,
                          DecimalEvidence *evidence)
{
    size_t count = 0, kind_count = 0;
    CsvCells cells = csv_cells(dialect, line->text);
    while (cells.at && count <= CSV_MAX_COLUMNS) {
        Bytes cell = csv_cell(&cells, pool);
        CsvCellKind kind = classify_cell(dialect, cell, evidence);
        POOL_PUSH(pool, line->cells, count, cell);
        POOL_PUSH(pool, line->kinds, kind_count, kind);
        if (kind != CSV_EMPTY) {
            line->filled++;
            line->width = count;
        }
    }
    line->length = count;
}

static CsvCellKind kind_at(const PreviewLine *line, size_t column)
{
    return column < line->width ? line->kinds[column] : CSV_EMPTY;
}

/* Judged by the later half of the preview, which is surely data. */
static CsvCellKind column_kind(const CsvPreview *preview, size_t column)
{
    size_t votes[CSV_IMAGE + 1] = {0};
    for (size_t i = preview->count / 2; i < preview->count; i++)
        votes[kind_at(&preview->lines[i], column)]++;
    CsvCellKind typed = votes[CSV_IMAGE] > votes[CSV_NUMBER] ? CSV_IMAGE : CSV_NUMBER;
    if (votes[typed] && votes[typed] >= votes[CSV_TEXT])
        return typed;
    return votes[CSV_TEXT] ? CSV_TEXT : CSV_EMPTY;
}

/* How many numbers the line has, if they are whole and count up by one; or else 0. */
static size_t counts_up(const PreviewLine *line)
{
    size_t count = 0;
    double previous = 0;
    for (size_t i = 0; i < line->width; i++) {
        if (line->kinds[i] != CSV_NUMBER)
            continue;
        Bytes cell = line->cells[i];
        double number = cell_to_number(cell);
        if (bytes_contain(cell, '.') || number != floor(number))
            return 0;
        if (count && number != previous + 1)
            return 0;
        count++;
        previous = number;
    }
    return count;
}

/* Whether another line has the line's last cell in the same column, as labels do and names do not.
 */
static bool last_cell_recurs(const CsvPreview *preview, const PreviewLine *line)
{
    if (!line->width)
        return false;
    size_t column = line->width - 1;
    for (size_t i = 0; i < preview->count; i++) {
        const PreviewLine *other = &preview->lines[i];
        if (other != line && column < other->width &&
            bytes_equal(other->cells[column], line->cells[column]))
            return true;
    }
    return false;
}

/* Where every column is text, only the first line can be a heading. */
static bool is_heading_of_text(const CsvPreview *preview, size_t index)
{
    if (index)
        return false;
    if (preview->count == 1)
        return true;
    return !last_cell_recurs(preview, &preview->lines[0]) &&
           last_cell_recurs(preview, &preview->lines[preview->count - 1]);
}

/* pandas names columns 0, 1, 2, ..., which stands out beside a name, above fractions, or by its
 * length. */
static bool is_numbered_heading(const PreviewLine *line, const PreviewLine *next, bool has_words)
{
    enum { MIN_BESIDE_WORDS = 2, MIN_ABOVE_FRACTIONS = 3, MIN_ALONE = 16 };
    size_t count = counts_up(line);
    if (count < MIN_BESIDE_WORDS || counts_up(next) >= MIN_BESIDE_WORDS)
        return false;
    if (has_words)
        return true;
    size_t first = kind_at(line, 0) == CSV_NUMBER ? 0 : 1;
    if (cell_to_number(line->cells[first]) != 0)
        return false;
    return count >= (bytes_contain(next->text, '.') ? MIN_ABOVE_FRACTIONS : MIN_ALONE);
}

/* Whether a line is unlike the data: above all, if it lacks most of the numbers and paths. */
static bool is_heading(const CsvPreview *preview, const CsvLayout *layout, size_t index)
{
    const PreviewLine *line = &preview->lines[index];
    size_t typed = 0, matching = 0, words = 0;
    for (size_t i = 0; i < layout->width; i++) {
        if (layout->kinds[i] == CSV_NUMBER || layout->kinds[i] == CSV_IMAGE) {
            typed++;
            matching += kind_at(line, i) == layout->kinds[i];
            words += kind_at(line, i) == CSV_TEXT && !cell_is_missing(line->cells[i]);
        }
    }
    if (!typed)
        return is_heading_of_text(preview, index);
    if (index && layout->width == 1 && cell_is_missing(line->cells[0]))
        return false;
    if (2 * matching < typed)
        return words || line->filled <= 1 || line->width < layout->width;
    return index + 1 < preview->count && is_numbered_heading(line, line + 1, words);
}

/* Of the rows of data alone, since a name such as 0.5 proves nothing. */
static void find_marks(MemoryPool *pool, const CsvPreview *preview, CsvLayout *layout)
{
    layout->marks = pool_alloc(pool, layout->width, sizeof *layout->marks);
    for (size_t l = 0; l < preview->count; l++) {
        const PreviewLine *line = &preview->lines[l];
        if (line->offset < layout->preamble)
            continue;
        for (size_t i = 0; i < size_min(line->width, layout->width); i++) {
            char mark = cell_parse_number(line->cells[i], layout->dialect.decimal).proven_mark;
            layout->marks[i].point |= mark == '.';
            layout->marks[i].comma |= mark == ',';
        }
    }
}

static void describe_columns(MemoryPool *pool, const CsvPreview *preview, size_t width,
                             CsvLayout *layout)
{
    layout->width = width;
    layout->kinds = pool_alloc(pool, width, sizeof *layout->kinds);
    layout->examples = pool_alloc(pool, width, sizeof *layout->examples);
    for (size_t i = 0; i < width; i++) {
        layout->kinds[i] = column_kind(preview, i);
        if (layout->kinds[i] != CSV_IMAGE && layout->kinds[i] != CSV_TEXT)
            continue;
        size_t first = layout->kinds[i] == CSV_TEXT ? preview->count / 2 : 0; /* past any header */
        for (size_t l = first; !layout->examples[i].size; l++) {
            if (kind_at(&preview->lines[l], i) == layout->kinds[i]) {
                Bytes cell = preview->lines[l].cells[i];
                layout->examples[i] = (Bytes){pool_copy(pool, cell.data, cell.size), cell.size};
            }
        }
    }
}

/* Whether every row below the header begins with a word or a whole number of its own. */
static bool has_row_names(const CsvPreview *preview, const PreviewLine *header)
{
    for (const PreviewLine *row = header + 1; row < preview->lines + preview->count; row++) {
        double number = cell_to_number(row->cells[0]);
        bool is_quoted = bytes_start_with(row->text, "\"");
        if (!row->cells[0].size || (!is_quoted && !isnan(number) && number != floor(number)))
            return false;
        for (const PreviewLine *earlier = header + 1; earlier < row; earlier++)
            if (bytes_equal(earlier->cells[0], row->cells[0]))
                return false;
    }
    return true;
}

/* Rows that end in a delimiter have one cell more as well, but there is never anything in it. */
static CsvShortHeader judge_short_header(const CsvPreview *preview, const PreviewLine *header)
{
    bool last_is_used = false;
    for (const PreviewLine *row = header + 1; row < preview->lines + preview->count; row++)
        last_is_used |= row->width == preview->width;
    if (header->length + 1 != preview->width || !last_is_used)
        return CSV_HEADER_FITS;
    return has_row_names(preview, header) ? CSV_ROW_NAMES : CSV_LAST_UNNAMED;
}

static void name_columns(MemoryPool *pool, const Bytes *cells, size_t count, CsvLayout *layout)
{
    size_t unnamed = layout->short_header == CSV_ROW_NAMES;
    layout->names = pool_alloc(pool, layout->width, sizeof *layout->names);
    for (size_t i = 0; i < layout->width; i++) {
        bool has_name = i >= unnamed && i - unnamed < count;
        const char *name = has_name ? encoding_to_utf8(pool, cells[i - unnamed]) : "";
        if (i == 0 && text_starts_with(name, "# ")) /* as numpy.savetxt writes a header */
            name += strlen("# ");
        layout->names[i] = name;
    }
}

static void take_header(MemoryPool *pool, const CsvPreview *preview, const PreviewLine *header,
                        CsvLayout *layout)
{
    /* Between blanks, the mark that numpy.savetxt puts before a header is a cell of its own. */
    size_t marks = layout->dialect.delimiter == ' ' && header->width == layout->width + 1 &&
                   bytes_equal(header->cells[0], bytes_of_text("#"));
    layout->short_header = judge_short_header(preview, header);
    size_t width = layout->short_header == CSV_ROW_NAMES ? preview->width : header->width - marks;
    describe_columns(pool, preview, size_max(layout->width, width), layout);
    layout->preamble = header->end;
    layout->preamble_lines = header->next_number;
    layout->header =
        (Bytes){pool_copy(pool, header->text.data, header->text.size), header->text.size};
    name_columns(pool, header->cells + marks, header->width - marks, layout);
}

static bool could_name_columns(const CsvPreview *preview, const PreviewLine *line, size_t width)
{
    if (2 * line->filled > width || (line->filled && line->width == width))
        return true;
    /* R quotes its names, which tells a table of one column and its row names from a title. */
    return bytes_start_with(line->text, "\"") && judge_short_header(preview, line) == CSV_ROW_NAMES;
}

/* A name has a letter, of any alphabet, and is not a value. */
static bool looks_like_value(Bytes cell)
{
    if (cell_is_missing(cell) || !isnan(cell_to_number(cell)))
        return true;
    for (const unsigned char *at = cell.data, *end = at + cell.size; at < end; at++)
        if (isalpha(*at) || !isascii(*at))
            return false;
    return true;
}

static bool could_be_data(const CsvPreview *preview, const PreviewLine *line)
{
    if (bytes_start_with(line->text, "#") || declared_delimiter(line->text))
        return false;
    for (size_t i = 0; i < line->width; i++)
        if (line->cells[i].size && looks_like_value(line->cells[i]))
            return true;
    return last_cell_recurs(preview, line);
}

/* Of the lines above the data, the header is the fullest; what lies above it is a title. */
static void find_header(MemoryPool *pool, const CsvPreview *preview, CsvHeaderOption option,
                        CsvLayout *layout)
{
    const PreviewLine *header = NULL, *line = preview->lines;
    size_t candidates = size_max(preview->count - 1, 1);
    for (size_t i = 0; i < candidates && is_heading(preview, layout, i); i++, line++) {
        if (!could_name_columns(preview, line, layout->width))
            continue;
        if (option == CSV_HEADER_NO)
            break;
        if (!header || line->filled > header->filled || layout->width == 1)
            header = line;
    }
    if (!header && option == CSV_HEADER_YES)
        header = line < preview->lines + preview->count ? line : line - 1;
    for (const PreviewLine *title = header ? header : line; title > preview->lines; title--)
        if (could_be_data(preview, title - 1))
            layout->doubtful_title = title[-1].number + 1;
    if (line > preview->lines) { /* or else empty rows at the top are rows like any other */
        layout->preamble = line->offset;
        layout->preamble_lines = line->number;
    }
    if (!header)
        return;
    if (option == CSV_HEADER_AUTO && could_be_data(preview, header))
        layout->doubtful_header = header->number + 1;
    take_header(pool, preview, header, layout);
}

static size_t usual_width(const CsvPreview *preview)
{
    size_t best = 0, most = 0;
    for (size_t i = preview->count / 2; i < preview->count; i++) {
        size_t width = preview->lines[i].width, agreeing = 0;
        for (size_t j = 0; j < preview->count; j++)
            agreeing += preview->lines[j].width == width;
        if (agreeing > most || (agreeing == most && width > best)) {
            best = width;
            most = agreeing;
        }
    }
    return best;
}

static DecimalMark find_decimal(DecimalEvidence evidence, char delimiter)
{
    /* Spreadsheets use semicolons where the comma is taken, and there 1.000 may be a thousand. */
    bool is_comma = evidence.commas > evidence.points || (!evidence.points && delimiter == ';');
    bool is_mixed = evidence.points && evidence.commas;
    return (DecimalMark){.symbol = is_comma ? ',' : '.',
                         .is_certain = evidence.has_groups && !is_mixed};
}

/* A carriage return or two just before the first line feed belong to it. */
static char find_newline(Bytes text)
{
    const char *line_feed = memchr(text.data, '\n', text.size);
    const char *carriage = memchr(text.data, '\r', text.size);
    return carriage && (!line_feed || line_feed - carriage > 2) ? '\r' : '\n';
}

static bool describe_table(MemoryPool *pool, MemoryPool *scratch, Bytes text, CsvOptions options,
                           CsvLayout *layout, Error *error)
{
    CsvDialect *dialect = &layout->dialect;
    CsvPreview *preview = POOL_NEW(scratch, CsvPreview);
    if (!options.delimiter)
        dialect->delimiter = find_delimiter(scratch, text, *dialect, preview);
    cut_lines(scratch, text, dialect, preview);
    if (!preview->count)
        return fail(error, STATUS_DATA,
                    "it has no rows: it is empty, or a quote in its first line is never closed");
    if (preview->width > CSV_MAX_COLUMNS)
        return fail(error, STATUS_DATA, "it has %s columns, and the limit is %s",
                    format_count(preview->width).text, format_count(CSV_MAX_COLUMNS).text);
    DecimalEvidence evidence = {0};
    for (size_t i = 0; i < preview->count; i++)
        classify_line(scratch, dialect, &preview->lines[i], &evidence);
    if (!options.decimal)
        dialect->decimal = find_decimal(evidence, dialect->delimiter);
    layout->min_width = usual_width(preview);
    describe_columns(pool, preview, size_max(layout->min_width, 1), layout);
    find_header(pool, preview, options.header, layout);
    find_marks(pool, preview, layout);
    return true;
}

bool csv_sniff(MemoryPool *pool, Bytes start, bool is_whole, CsvOptions options, CsvLayout *layout,
               Error *error)
{
    CsvDialect dialect = {
        .newline = find_newline(start),
        .delimiter = options.delimiter,
        .decimal = {.symbol = options.decimal, .is_certain = options.decimal != 0},
    };
    *layout = (CsvLayout){.dialect = dialect};
    MemoryPool scratch = {0};
    if (is_whole) { /* the last line may lack its newline */
        char *copy = pool_alloc(&scratch, start.size + 1, 1);
        memcpy(copy, start.data, start.size);
        copy[start.size] = dialect.newline;
        start = (Bytes){copy, start.size + 1};
    }
    bool ok = describe_table(pool, &scratch, start, options, layout, error);
    pool_free(&scratch);
    return ok;
}
