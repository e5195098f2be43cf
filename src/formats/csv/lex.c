/* Lines and cells, as RFC 4180 has them. A quote is special only at the start of a cell. */
#include "formats/csv/csv.h"

static bool is_padding(char character, char delimiter)
{
    return (character == ' ' || character == '\t' || character == '\r') &&
           (character != delimiter || delimiter == ' ');
}

/* The quote that closes the cell which opens before `at`, or null. */
static const char *closing_quote(const char *at, const char *end)
{
    while ((at = memchr(at, '"', (size_t)(end - at))) && at + 1 < end && at[1] == '"')
        at += 2;
    return at;
}

static bool opens_cell(const char *start, const char *quote, char delimiter)
{
    while (quote > start && quote[-1] != delimiter && is_padding(quote[-1], delimiter))
        quote--;
    return quote == start || quote[-1] == delimiter;
}

bool csv_line(const Dialect *dialect, Bytes *text, Bytes *line)
{
    const char *start = text->data, *end = start + text->size, *at = start;
    const char *stop = memchr(start, dialect->newline, text->size);
    for (const char *quote; stop && (quote = memchr(at, '"', (size_t)(stop - at)));) {
        at = opens_cell(start, quote, dialect->delimiter) ? closing_quote(quote + 1, end) : quote;
        if (!at)
            return false;
        if (++at > stop)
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

bool csv_is_blank(const Dialect *dialect, Bytes line)
{
    for (const char *at = line.data, *end = at + line.size; at < end; at++)
        if (*at != dialect->delimiter && *at != '"' && *at != '\x1a' && !is_padding(*at, 0))
            return false; /* 0x1A ended files on DOS */
    return true;
}

Cells csv_cells(const Dialect *dialect, Bytes line)
{
    return (Cells){line.data, (const char *)line.data + line.size, dialect->delimiter};
}

static Bytes trimmed(const char *start, const char *stop)
{
    for (;;) {
        bool is_long = stop - start >= 2;
        if (start < stop && is_padding(*start, 0))
            start++;
        else if (start < stop && is_padding(stop[-1], 0))
            stop--;
        else if (is_long && memcmp(start, "\xc2\xa0", 2) == 0) /* a no-break space */
            start += 2;
        else if (is_long && memcmp(stop - 2, "\xc2\xa0", 2) == 0)
            stop -= 2;
        else
            return (Bytes){start, (size_t)(stop - start)};
    }
}

static Bytes unquoted(Bytes cell, MemoryPool *pool)
{
    if (!memchr(cell.data, '"', cell.size))
        return cell;
    char *copy = pool_alloc(pool, cell.size, 1);
    size_t size = 0;
    for (const char *at = cell.data, *end = at + cell.size; at < end; at += *at == '"' ? 2 : 1)
        copy[size++] = *at;
    return (Bytes){copy, size};
}

Bytes csv_cell(Cells *cells, MemoryPool *pool)
{
    const char *start = cells->at, *end = cells->end;
    while (start < end && is_padding(*start, cells->delimiter))
        start++;
    const char *quote = start < end && *start == '"' ? closing_quote(start + 1, end) : NULL;
    const char *stop = quote ? quote : start;
    while (stop < end && *stop != cells->delimiter)
        stop++;
    cells->at = stop < end ? stop + 1 : NULL;
    /* With text after the closing quote, the cell is kept whole, and so is no number. */
    if (quote && !trimmed(quote + 1, stop).size)
        return unquoted(trimmed(start + 1, quote), pool);
    return trimmed(start, stop);
}

/* With no quote ahead, it is enough to count delimiters. The compiler vectorises a block. */
static size_t skip_unquoted(Cells *cells, size_t count)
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

size_t csv_skip(Cells *cells, size_t count, MemoryPool *pool)
{
    if (count > 1 && cells->at && cells->delimiter != ' ' &&
        !memchr(cells->at, '"', (size_t)(cells->end - cells->at)))
        return skip_unquoted(cells, count);
    size_t skipped = 0;
    for (; skipped < count && cells->at; skipped++)
        csv_cell(cells, pool);
    return skipped;
}
