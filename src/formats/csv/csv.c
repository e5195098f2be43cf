#include "formats/csv/csv.h"

#include <math.h>

#include "base/text/text.h"
#include "formats/text/encoding.h"

enum { SNIFF_BYTES = 256 << 10, SNIFF_LINES = 8 };

bool csv_recognise(Bytes head)
{
    enum { BYTES_PER_CONTROL = 32 };
    const uint8_t *bytes = head.data;
    size_t controls = 0;
    for (size_t i = 0; i < head.size; i++)
        controls += bytes[i] < ' ' && bytes[i] != '\t' && bytes[i] != '\n' && bytes[i] != '\r';
    return encoding_find_utf16(head) || controls <= head.size / BYTES_PER_CONTROL;
}

static bool has_lines_to_sniff(Bytes start)
{
    return bytes_count(start, '\n', SNIFF_LINES) + bytes_count(start, '\r', SNIFF_LINES) >=
           SNIFF_LINES;
}

bool csv_read_layout(MemoryPool *pool, Stream *text, const char *path, CsvOptions options,
                     CsvLayout *layout, Error *error)
{
    Bytes start;
    bool is_whole;
    for (size_t wanted = SNIFF_BYTES;; wanted *= 2) {
        if (!stream_peek(text, wanted, &start, error))
            return false;
        is_whole = start.size < wanted;
        if (is_whole || wanted >= CSV_MAX_LINE_BYTES || has_lines_to_sniff(start))
            break;
    }
    if (csv_sniff(pool, start, is_whole, options, layout, error))
        return true;
    error_prepend(error, "%s: ", path);
    return false;
}

static bool refuse_length(const char *path, size_t line, Error *error)
{
    return fail(error, STATUS_DATA,
                "%s: row %zu is longer than the limit of %s; is a quote in it never closed?", path,
                line, format_bytes(CSV_MAX_LINE_BYTES).text);
}

/* Sets row->text. */
static bool read_line(Stream *text, const char *path, const CsvDialect *dialect, CsvRow *row,
                      Error *error)
{
    const size_t longest = CSV_MAX_LINE_BYTES + strlen("\r\n");
    Bytes ahead;
    for (size_t wanted = 1;; wanted = size_min(2 * ahead.size, longest)) {
        if (!stream_peek(text, wanted, &ahead, error))
            return false;
        Bytes rest = ahead;
        if (csv_line(dialect, &rest, &row->text)) {
            stream_consume(text, ahead.size - rest.size);
            return row->text.size <= CSV_MAX_LINE_BYTES || refuse_length(path, row->line, error);
        }
        if (ahead.size < wanted || ahead.size >= longest)
            break;
    }
    if (ahead.size > CSV_MAX_LINE_BYTES)
        return refuse_length(path, row->line, error);
    /* The file ends, and what is left of it is a line without its newline. */
    if (bytes_contain(ahead, dialect->newline) && bytes_count(ahead, '"', SIZE_MAX) % 2)
        return fail(error, STATUS_DATA, "%s: row %zu: a quote is never closed", path, row->line);
    row->text = ahead.size ? ahead : (Bytes){0};
    stream_consume(text, ahead.size);
    return true;
}

/* A line that begins with # is data if it has the cells of a row. */
static bool is_comment(const CsvLayout *layout, Bytes line)
{
    if (!bytes_start_with(line, "#"))
        return false;
    size_t cells = bytes_count(line, layout->dialect.delimiter, SIZE_MAX) + 1;
    return cells < layout->min_width;
}

/* A header of one name, or one that ends in a number, could also be a row of data. */
static bool repeats_header(const CsvLayout *layout, Bytes line)
{
    if (layout->width <= 1 || !layout->names || !bytes_equal(line, layout->header))
        return false;
    return isnan(cell_to_number(bytes_of_text(layout->names[layout->width - 1])));
}

bool csv_is_data(const CsvLayout *layout, Bytes line)
{
    return !csv_is_blank(&layout->dialect, line) && !is_comment(layout, line) &&
           !repeats_header(layout, line);
}

/* A line such as ,, or "", which is how pandas writes a row of NaN. In a table of one column, a
 * line with nothing on it is such a row too. */
static bool is_empty_row(const CsvLayout *layout, Bytes line)
{
    const CsvDialect *dialect = &layout->dialect;
    if (!csv_is_blank(dialect, line))
        return false;
    return layout->width == 1 || bytes_contain(line, '"') ||
           (dialect->delimiter != ' ' && bytes_contain(line, dialect->delimiter));
}

bool csv_read_row(Stream *text, const char *path, const CsvLayout *layout, size_t *lines,
                  CsvRow *row, Error *error)
{
    *row = (CsvRow){0};
    size_t bare_lines = 0; /* since the last line that had anything on it */
    for (;;) {
        row->line = *lines + 1;
        if (!read_line(text, path, &layout->dialect, row, error))
            return false;
        if (!row->text.data) {
            row->empty_rows -= bare_lines; /* editors leave these at the end of a file */
            return true;
        }
        *lines += 1 + bytes_count(row->text, layout->dialect.newline, SIZE_MAX);
        if (csv_is_data(layout, row->text))
            return true;
        if (!is_empty_row(layout, row->text))
            continue;
        if (!row->empty_rows)
            row->first_empty = row->line;
        row->empty_rows++;
        bare_lines = row->text.size ? 0 : bare_lines + 1;
    }
}

bool csv_check_width(const CsvLayout *layout, Bytes row, MemoryPool *scratch, Error *error)
{
    CsvCells cells = csv_cells(&layout->dialect, row);
    size_t width = csv_skip(&cells, layout->width, scratch);
    /* Empty cells after the last column do not count. */
    for (size_t count = width + 1; cells.at; count++) {
        Bytes cell = csv_cell(&cells, scratch);
        if (cell.size)
            width = count;
    }
    if (width < layout->min_width || width > layout->width)
        return fail(error, STATUS_DATA, "it has %zu cell%s, but the table has %zu columns", width,
                    width == 1 ? "" : "s", layout->width);
    return true;
}
