#include "formats/csv/lex.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { DOS_END_OF_FILE = 0x1A };

static bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static bool is_all_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at == end;
}

static bool is_padding(char character, char delimiter)
{
    return is_space(character) && (character != delimiter || delimiter == ' ');
}

static bool is_delimiter(char character, char delimiter)
{
    return character == delimiter || (delimiter == ' ' && character == '\t');
}

/* The quote that closes the cell which opens before `at`, or null. */
static const char *closing_quote(const char *at, const char *end)
{
    for (;;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        bool is_doubled = quote && quote + 1 < end && quote[1] == '"';
        if (!is_doubled)
            return quote;
        at = quote + 2;
    }
}

static bool opens_cell(const char *start, const char *quote, char delimiter)
{
    while (quote > start && !is_delimiter(quote[-1], delimiter) && is_padding(quote[-1], delimiter))
        quote--;
    return quote == start || is_delimiter(quote[-1], delimiter);
}

bool csv_line(const CsvDialect *dialect, Bytes *text, Bytes *line)
{
    const char *start = text->data, *end = start + text->size, *at = start;
    const char *stop = memchr(start, dialect->newline, text->size);
    while (stop) {
        const char *quote = memchr(at, '"', (size_t)(stop - at));
        if (!quote)
            break;
        if (opens_cell(start, quote, dialect->delimiter))
            quote = closing_quote(quote + 1, end);
        if (!quote)
            return false;
        at = quote + 1;
        if (at > stop) /* that newline was within the quotes */
            stop = memchr(at, dialect->newline, (size_t)(end - at));
    }
    if (!stop)
        return false;
    *text = (Bytes){stop + 1, (size_t)(end - stop - 1)};
    while (stop > start && stop[-1] == '\r')
        stop--;
    *line = (Bytes){start, (size_t)(stop - start)};
    return true;
}

bool csv_is_blank(const CsvDialect *dialect, Bytes line)
{
    for (const char *at = line.data, *end = at + line.size; at < end; at++)
        if (*at != dialect->delimiter && *at != '"' && *at != DOS_END_OF_FILE && !is_space(*at))
            return false;
    return true;
}

CsvCells csv_cells(const CsvDialect *dialect, Bytes line)
{
    return (CsvCells){.at = line.data,
                      .end = (const char *)line.data + line.size,
                      .delimiter = dialect->delimiter};
}

static Bytes trimmed(const char *start, const char *stop)
{
    enum { WIDE = sizeof NO_BREAK_SPACE - 1 };
    for (;;) {
        bool is_long = stop - start >= WIDE;
        if (start < stop && is_space(*start))
            start++;
        else if (start < stop && is_space(stop[-1]))
            stop--;
        else if (is_long && memcmp(start, NO_BREAK_SPACE, WIDE) == 0)
            start += WIDE;
        else if (is_long && memcmp(stop - WIDE, NO_BREAK_SPACE, WIDE) == 0)
            stop -= WIDE;
        else
            return (Bytes){start, (size_t)(stop - start)};
    }
}

Bytes csv_trim(Bytes cell)
{
    return trimmed(cell.data, (const char *)cell.data + cell.size);
}

static Bytes unquoted(Bytes cell, MemoryPool *pool)
{
    if (!bytes_contain(cell, '"'))
        return cell;
    char *copy = pool_alloc(pool, cell.size, 1);
    size_t size = 0;
    for (const char *at = cell.data, *end = at + cell.size; at < end; at += *at == '"' ? 2 : 1)
        copy[size++] = *at;
    return (Bytes){copy, size};
}

Bytes csv_cell(CsvCells *cells, MemoryPool *pool)
{
    if (!cells->at)
        return bytes_of_text("");
    const char *start = cells->at, *end = cells->end;
    while (start < end && is_padding(*start, cells->delimiter))
        start++;
    const char *quote = start < end && *start == '"' ? closing_quote(start + 1, end) : NULL;
    const char *stop = quote ? quote : start;
    while (stop < end && !is_delimiter(*stop, cells->delimiter))
        stop++;
    cells->at = stop < end ? stop + 1 : NULL;
    if (cells->delimiter == ' ' && is_all_space(stop, end))
        cells->at = NULL;
    /* With text after the closing quote, the cell is kept whole, and so is no number. */
    if (quote && !trimmed(quote + 1, stop).size)
        return unquoted(trimmed(start + 1, quote), pool);
    return trimmed(start, stop);
}

Bytes csv_cell_verbatim(CsvCells *cells, MemoryPool *pool)
{
    const char *start = cells->at;
    Bytes plain = csv_cell(cells, pool);
    if (!start)
        return plain;
    const char *stop = cells->at ? cells->at - 1 : cells->end;
    Bytes inner = trimmed(start, stop);
    const char *first = inner.data, *end = first + inner.size;
    if (inner.size > 1 && *first == '"' && closing_quote(first + 1, end) == end - 1)
        return unquoted((Bytes){first + 1, inner.size - 2}, pool);
    return cells->delimiter == ' ' ? plain : (Bytes){start, (size_t)(stop - start)};
}

/* With no quote ahead, it is enough to count delimiters. The compiler vectorises a block. */
static size_t skip_unquoted(CsvCells *cells, size_t count)
{
    enum { BLOCK = 32 };
    const char *at = cells->at;
    size_t skipped = 0;
    for (; cells->end - at >= BLOCK; at += BLOCK) {
        uint8_t found = 0;
        for (size_t i = 0; i < BLOCK; i++)
            found += at[i] == cells->delimiter;
        if (skipped + found >= count)
            break;
        skipped += found;
    }
    while (skipped < count && at < cells->end)
        skipped += *at++ == cells->delimiter;
    cells->at = skipped < count ? NULL : at;
    return skipped + !cells->at;
}

size_t csv_skip(CsvCells *cells, size_t count, MemoryPool *pool)
{
    if (count > 1 && cells->at && cells->delimiter != ' ' &&
        !memchr(cells->at, '"', (size_t)(cells->end - cells->at)))
        return skip_unquoted(cells, count);
    size_t skipped = 0;
    for (; skipped < count && cells->at; skipped++)
        csv_cell(cells, pool);
    return skipped;
}
