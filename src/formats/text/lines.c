#include "formats/text/lines.h"

#include "base/text/format.h"
#include "formats/csv/csv.h"

/* Shows more than `*ahead` has, unless the text ends. */
static bool peek_further(Stream *text, Bytes *ahead, bool *has_ended, Error *error)
{
    size_t known = ahead->size;
    if (!stream_peek(text, known + 1, ahead, error))
        return false;
    *has_ended = ahead->size == known;
    return true;
}

/* A carriage return is the newline only once something other than a line feed has followed it. */
static bool find_newline(LineStream *lines, Error *error)
{
    Bytes ahead = {0};
    size_t seen = 0;
    bool has_ended = false, is_after_return = false;
    while (!has_ended && ahead.size <= CSV_MAX_LINE_BYTES) {
        if (!peek_further(lines->text, &ahead, &has_ended, error))
            return false;
        for (const char *bytes = ahead.data; seen < ahead.size; seen++) {
            if (bytes[seen] == '\n' || (is_after_return && bytes[seen] != '\r')) {
                lines->newline = bytes[seen] == '\n' ? '\n' : '\r';
                return true;
            }
            is_after_return = bytes[seen] == '\r';
        }
    }
    lines->newline = '\n';
    return true;
}

/* Passes over all up to the next newline, quoted or not, in flat memory. */
static LineOutcome skip_bad_line(LineStream *lines, Error *error)
{
    lines->passed++;
    for (;;) {
        Bytes ahead;
        if (!stream_peek(lines->text, 1, &ahead, error))
            return LINE_FAILED;
        const char *start = ahead.data, *stop = memchr(start, lines->newline, ahead.size);
        stream_consume(lines->text, stop ? (size_t)(stop - start) + 1 : ahead.size);
        if (stop || !ahead.size)
            return LINE_BAD;
    }
}

static LineOutcome refuse_quote(LineStream *lines, Error *error)
{
    error_set(error, STATUS_DATA,
              "a quote is never closed; within a quoted cell, write one as \"\"");
    return skip_bad_line(lines, error);
}

static LineOutcome refuse_length(LineStream *lines, Bytes ahead, Error *error)
{
    if (bytes_contain((Bytes){ahead.data, CSV_MAX_LINE_BYTES}, lines->newline))
        return refuse_quote(lines, error);
    error_set(error, STATUS_DATA, "it is longer than the limit of %s",
              format_bytes(CSV_MAX_LINE_BYTES).text);
    return skip_bad_line(lines, error);
}

/* Like csv_line, also for text in which quotes mean nothing. */
static bool cut_line(char newline, const CsvLayout *table, Bytes *text, Bytes *line)
{
    if (table)
        return csv_line(&table->dialect, text, line);
    const char *start = text->data, *stop = memchr(start, newline, text->size);
    if (!stop)
        return false;
    *text = bytes_after(*text, (size_t)(stop - start) + 1);
    while (stop > start && stop[-1] == '\r')
        stop--;
    *line = (Bytes){start, (size_t)(stop - start)};
    return true;
}

/* A stray quote joins all the lines up to the next one. They then seldom have a row's cells. */
static bool has_stray_quote(const CsvLayout *table, Bytes line)
{
    if (!table || !table->width || !bytes_contain(line, table->dialect.newline))
        return false;
    MemoryPool scratch = {0};
    Error ignored;
    bool fits = csv_check_width(table, line, &scratch, &ignored);
    pool_free(&scratch);
    return !fits;
}

static LineOutcome take_line(LineStream *lines, const CsvLayout *table, Bytes line, size_t size,
                             Error *error)
{
    if (line.size > CSV_MAX_LINE_BYTES)
        return refuse_length(lines, line, error);
    if (has_stray_quote(table, line))
        return refuse_quote(lines, error);
    lines->shown = size;
    lines->passed += 1 + (table ? bytes_count(line, lines->newline, SIZE_MAX) : 0);
    return LINE_READ;
}

LineOutcome line_read(LineStream *lines, const CsvLayout *table, Bytes *line, Error *error)
{
    stream_consume(lines->text, lines->shown);
    lines->shown = 0;
    lines->number = lines->passed + 1;
    if (!lines->newline && !find_newline(lines, error))
        return LINE_FAILED;
    Bytes ahead = {0};
    for (bool has_ended = false; !has_ended;) {
        if (!peek_further(lines->text, &ahead, &has_ended, error))
            return LINE_FAILED;
        Bytes rest = ahead;
        if (cut_line(lines->newline, table, &rest, line))
            return take_line(lines, table, *line, ahead.size - rest.size, error);
        if (ahead.size > CSV_MAX_LINE_BYTES + strlen("\r"))
            return refuse_length(lines, ahead, error);
    }
    if (!ahead.size)
        return LINE_END;
    /* What is left is a line without its newline, unless one of its quotes is still open. */
    if (bytes_contain(ahead, lines->newline) && bytes_count(ahead, '"', SIZE_MAX) % 2)
        return refuse_quote(lines, error);
    *line = ahead;
    return take_line(lines, table, ahead, ahead.size, error);
}

void line_unread(LineStream *lines)
{
    lines->shown = 0;
    lines->passed = lines->number - 1;
}
