/* What a table's first lines say about it: the delimiter, the decimal mark, and which of them are a
 * title, the header and the data. Nothing below the header is ever passed over on a guess. */
#include "data/sources/feed.h"
#include "formats/csv/csv.h"
#include "formats/image/image.h"

enum { MAX_LINES = 200, MAX_CELLS = 1 << 16 };

typedef struct Line {
    Bytes text;
    size_t offset, end, number, next_number; /* where it and the next line begin */
    Bytes *cells;
    CellKind *kinds;
    size_t width, filled; /* up to the last cell that is not empty; those that are not */
} Line;

typedef struct Sample {
    Line lines[MAX_LINES];
    size_t count;
    size_t width, agreeing; /* the commonest number of cells, and the lines that have it */
} Sample;

static size_t count_newlines(const char *from, const char *to, char newline)
{
    size_t count = 0;
    for (; from < to; from++)
        count += *from == newline;
    return count;
}

static void cut_lines(MemoryPool *pool, Bytes text, const Dialect *dialect, Sample *sample)
{
    const char *start = text.data;
    size_t widths[MAX_LINES], cells = 0;
    *sample = (Sample){0};
    Line line = {0};
    while (sample->count < MAX_LINES && (cells < MAX_CELLS || sample->count < 8) &&
           csv_line(dialect, &text, &line.text)) {
        line.offset = line.end;
        line.number = line.next_number;
        line.end = (size_t)((const char *)text.data - start);
        line.next_number += count_newlines(start + line.offset, start + line.end, dialect->newline);
        if (csv_is_blank(dialect, line.text))
            continue;
        Cells all = csv_cells(dialect, line.text);
        cells += widths[sample->count] = csv_skip(&all, SIZE_MAX, pool);
        sample->lines[sample->count++] = line;
    }
    for (size_t i = 0; i < sample->count; i++) {
        size_t agreeing = 0;
        for (size_t j = 0; j < sample->count; j++)
            agreeing += widths[j] == widths[i];
        if (agreeing >= sample->agreeing) {
            sample->agreeing = agreeing;
            sample->width = widths[i];
        }
    }
}

static bool is_all_numbers(MemoryPool *pool, const Dialect *dialect, const Line *line)
{
    for (Cells cells = csv_cells(dialect, line->text); cells.at;) {
        Bytes cell = csv_cell(&cells, pool);
        if (cell.size && isnan(csv_plain_number(cell)))
            return false;
    }
    return true;
}

/* The one that cuts most lines into the same number of cells. A comma may also be a decimal mark,
 * so it loses a tie; blanks count only between numbers. */
static char find_delimiter(MemoryPool *pool, Bytes text, Dialect dialect, Sample *sample)
{
    if (bytes_start_with(text, "sep=") && text.size > 5 &&
        strchr(",;\t|", ((const char *)text.data)[4]))
        return ((const char *)text.data)[4]; /* Excel's hint, which then passes for a title */
    char best = dialect.decimal == ',' ? ';' : ',';
    size_t most = 0;
    for (const char *candidate = "\t;|, "; *candidate; candidate++) {
        dialect.delimiter = *candidate;
        cut_lines(pool, text, &dialect, sample);
        if (sample->width < 2 || sample->agreeing <= most)
            continue;
        if (*candidate == ' ' &&
            (most || !is_all_numbers(pool, &dialect, &sample->lines[sample->count - 1])))
            continue;
        if (*candidate == ',' && dialect.decimal == ',' && !memchr(text.data, '"', text.size))
            continue;
        best = *candidate;
        most = sample->agreeing;
    }
    return best;
}

/* What the numbers of the sample prove. */
typedef struct Evidence {
    size_t points, commas; /* as decimal marks */
    bool has_groups;       /* a number with both */
} Evidence;

static void classify(MemoryPool *pool, const Dialect *dialect, Line *line, Evidence *evidence)
{
    size_t count = 0, kind_count = 0;
    for (Cells cells = csv_cells(dialect, line->text); cells.at && count <= MAX_COLUMNS;) {
        Bytes cell = csv_cell(&cells, pool);
        double number;
        char mark;
        CellKind kind = !cell.size                                                 ? CELL_EMPTY
                        : csv_number(dialect, cell, &number, &mark) != SPELLS_TEXT ? CELL_NUMBER
                        : image_has_suffix(cell)                                   ? CELL_IMAGE
                                                                                   : CELL_TEXT;
        if (kind == CELL_NUMBER && mark) {
            *(mark == '.' ? &evidence->points : &evidence->commas) += 1;
            evidence->has_groups |= memchr(cell.data, mark == '.' ? ',' : '.', cell.size) != NULL;
        }
        POOL_PUSH(pool, line->cells, count, cell);
        POOL_PUSH(pool, line->kinds, kind_count, kind);
        line->filled += kind != CELL_EMPTY;
        line->width = kind != CELL_EMPTY ? count : line->width;
    }
}

static CellKind kind_at(const Line *line, size_t column)
{
    return column < line->width ? line->kinds[column] : CELL_EMPTY;
}

/* Judged by the later half of the sample, which is surely data. */
static CellKind column_kind(const Sample *sample, size_t column)
{
    size_t votes[CELL_IMAGE + 1] = {0};
    for (size_t i = sample->count / 2; i < sample->count; i++)
        votes[kind_at(&sample->lines[i], column)]++;
    CellKind typed = votes[CELL_IMAGE] > votes[CELL_NUMBER] ? CELL_IMAGE : CELL_NUMBER;
    return votes[typed] && votes[typed] >= votes[CELL_TEXT] ? typed
           : votes[CELL_TEXT]                               ? CELL_TEXT
                                                            : CELL_EMPTY;
}

/* How many numbers the line has, if they are whole and count up by one; or else 0. */
static size_t counts_up(const Line *line)
{
    size_t count = 0;
    double previous = 0;
    for (size_t i = 0; i < line->width; i++) {
        if (line->kinds[i] != CELL_NUMBER)
            continue;
        Bytes cell = line->cells[i];
        double number = csv_plain_number(cell);
        if (memchr(cell.data, '.', cell.size) || number != floor(number) ||
            (count++ && number != previous + 1))
            return 0;
        previous = number;
    }
    return count;
}

static bool recurs(const Sample *sample, const Line *line)
{
    size_t column = line->width - 1;
    for (const Line *other = sample->lines; line->width && other < sample->lines + sample->count;
         other++)
        if (other != line && column < other->width &&
            other->cells[column].size == line->cells[column].size &&
            memcmp(other->cells[column].data, line->cells[column].data, line->cells[column].size) ==
                0)
            return true;
    return false;
}

/* Whether a line is unlike the data: it lacks most of the numbers and paths. pandas names columns
 * 0, 1, 2, ..., which stands out beside a name, above fractions, or by its length. */
static bool is_heading(const Sample *sample, const Layout *layout, size_t index)
{
    const Line *line = &sample->lines[index];
    size_t typed = 0, matching = 0, words = 0;
    for (size_t i = 0; i < layout->width; i++) {
        if (layout->kinds[i] == CELL_NUMBER || layout->kinds[i] == CELL_IMAGE) {
            typed++;
            matching += kind_at(line, i) == layout->kinds[i];
            words += kind_at(line, i) == CELL_TEXT && !label_is_missing(line->cells[i]);
        }
    }
    if (!typed)
        return !index &&
               (sample->count == 1 ||
                (!recurs(sample, line) && recurs(sample, &sample->lines[sample->count - 1])));
    if (2 * matching < typed)
        return words || line->filled <= 1 || line->width < layout->width;
    if (index + 1 == sample->count || counts_up(line) < 2 || counts_up(line + 1) >= 2)
        return false;
    bool from_zero = csv_plain_number(line->cells[kind_at(line, 0) != CELL_NUMBER]) == 0;
    bool above_fractions = memchr(line[1].text.data, '.', line[1].text.size);
    return words ||
           (from_zero && (counts_up(line) >= 16 || (counts_up(line) >= 3 && above_fractions)));
}

static void describe_columns(MemoryPool *pool, const Sample *sample, size_t width, Layout *layout)
{
    layout->width = width;
    layout->kinds = pool_alloc(pool, width, sizeof *layout->kinds);
    layout->examples = pool_alloc(pool, width, sizeof *layout->examples);
    for (size_t i = 0; i < width; i++) {
        layout->kinds[i] = column_kind(sample, i);
        for (size_t l = 0; layout->kinds[i] == CELL_IMAGE && !layout->examples[i].size; l++) {
            if (kind_at(&sample->lines[l], i) == CELL_IMAGE) {
                Bytes cell = sample->lines[l].cells[i];
                layout->examples[i] = (Bytes){pool_copy(pool, cell.data, cell.size), cell.size};
            }
        }
    }
}

static void take_header(MemoryPool *pool, const Sample *sample, const Line *header, Layout *layout)
{
    describe_columns(pool, sample, size_max(layout->width, header->width), layout);
    layout->preamble = header->end;
    layout->preamble_lines = header->next_number;
    layout->header =
        (Bytes){pool_copy(pool, header->text.data, header->text.size), header->text.size};
    layout->names = pool_alloc(pool, layout->width, sizeof *layout->names);
    for (size_t i = 0; i < layout->width; i++) {
        const char *name = i < header->width ? text_to_utf8(pool, header->cells[i]) : "";
        layout->names[i] =
            !i && text_starts_with(name, "# ") ? name + 2 : name; /* numpy.savetxt's */
    }
}

/* Of the lines above the data, the header is the fullest; what lies above it is a title. */
static void find_header(MemoryPool *pool, const Sample *sample, const SourceSpec *options,
                        Layout *layout)
{
    const Line *header = NULL, *line = sample->lines;
    bool is_told = source_sets(options, "header");
    for (size_t i = 0; i + 1 < size_max(sample->count, 2) && is_heading(sample, layout, i);
         i++, line++) {
        bool could_name =
            2 * line->filled > layout->width || (line->filled && line->width == layout->width);
        if (could_name && is_told && !options->header)
            break;
        if (could_name && (!header || line->filled > header->filled || layout->width == 1))
            header = line;
    }
    if (!header && is_told && options->header)
        header = line;
    layout->preamble = line->offset;
    layout->preamble_lines = line->number;
    if (header)
        take_header(pool, sample, header, layout);
}

static size_t usual_width(const Sample *sample)
{
    size_t best = 0, most = 0;
    for (size_t i = sample->count / 2; i < sample->count; i++) {
        size_t width = sample->lines[i].width, agreeing = 0;
        for (size_t j = 0; j < sample->count; j++)
            agreeing += sample->lines[j].width == width;
        if (agreeing > most || (agreeing == most && width > best)) {
            best = width;
            most = agreeing;
        }
    }
    return best;
}

static void find_decimal(MemoryPool *pool, Sample *sample, Dialect *dialect)
{
    Evidence evidence = {0};
    for (size_t i = 0; i < sample->count; i++)
        classify(pool, dialect, &sample->lines[i], &evidence);
    if (dialect->decimal)
        return;
    /* Spreadsheets use semicolons where the comma is taken, and there 1.000 may be a thousand. */
    if (evidence.commas > evidence.points || (!evidence.points && dialect->delimiter == ';'))
        dialect->decimal = ',';
    else
        dialect->decimal = '.';
    dialect->trusts_decimal = evidence.has_groups && !(evidence.points && evidence.commas);
}

bool csv_sniff(MemoryPool *pool, Bytes start, bool is_whole, const SourceSpec *options,
               Layout *layout, Error *error)
{
    MemoryPool scratch = {0};
    Sample *sample = POOL_NEW(&scratch, Sample);
    *layout = (Layout){0};
    Dialect *dialect = &layout->dialect;
    const char *line_feed = memchr(start.data, '\n', start.size),
               *carriage = memchr(start.data, '\r', start.size);
    dialect->newline = carriage && (!line_feed || line_feed - carriage > 2) ? '\r' : '\n';
    dialect->trusts_decimal = options->decimal;
    dialect->decimal = options->decimal ? *options->decimal : '\0';
    if (is_whole) { /* the last line may lack its newline */
        char *copy = memcpy(pool_alloc(&scratch, start.size + 1, 1), start.data, start.size);
        copy[start.size] = dialect->newline;
        start = (Bytes){copy, start.size + 1};
    }
    dialect->delimiter = options->delimiter ? *options->delimiter
                                            : find_delimiter(&scratch, start, *dialect, sample);
    cut_lines(&scratch, start, dialect, sample);
    bool ok = sample->count && sample->width <= MAX_COLUMNS;
    if (ok) {
        find_decimal(&scratch, sample, dialect);
        layout->min_width = usual_width(sample);
        describe_columns(pool, sample, size_max(layout->min_width, 1), layout);
        find_header(pool, sample, options, layout);
    } else if (sample->count) {
        error_set(error, STATUS_DATA, "it has %s columns, and the limit is %s",
                  format_count(sample->width).text, format_count(MAX_COLUMNS).text);
    } else {
        error_set(error, STATUS_DATA,
                  "it has no rows: it is empty, or a quote in its first line is never closed");
    }
    pool_free(&scratch);
    return ok;
}
