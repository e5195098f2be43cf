#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

size_t text_letters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_sort(const char **texts, size_t count)
{
    if (count)
        qsort(texts, count, sizeof *texts, by_bytes);
}

void text_free(Text *text)
{
    free(text->bytes);
    *text = (Text){0};
}

const char *text_get(const Text *text)
{
    return text->bytes ? text->bytes : "";
}

/* Lengthens the text and returns where the new bytes go. */
static char *extend(Text *text, size_t length)
{
    size_t needed = size_add(text->length + 1, length);
    if (!text->bytes || needed > text->capacity) {
        text->capacity = size_max(needed, 2 * text->capacity);
        text->bytes = memory_resize(text->bytes, text->capacity, 1);
    }
    text->length += length;
    text->bytes[text->length] = '\0';
    return text->bytes + text->length - length;
}

void text_write(Text *text, const void *bytes, size_t length)
{
    if (length)
        memcpy(extend(text, length), bytes, length);
}

void text_add(Text *text, const char *more)
{
    text_write(text, more, strlen(more));
}

void text_vprintf(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length > 0)
        vsnprintf(extend(text, (size_t)length), (size_t)length + 1, format, again);
    va_end(again);
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

static bool is_formula(const char *cell)
{
    char *end;
    (void)strtod(cell, &end);
    return *cell && strchr("=+-@\t\r", *cell) && *end;
}

void text_add_csv(Text *text, const char *cell)
{
    const char *quote = strpbrk(cell, ",\"\r\n") ? "\"" : "";
    text_add(text, quote);
    if (is_formula(cell))
        text_add(text, "'");
    for (; *cell; cell++)
        text_write(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    text_add(text, quote);
}

char *text_finish(Text *text, MemoryPool *pool)
{
    char *copy = pool_copy(pool, text_get(text), text->length + 1);
    text_free(text);
    return copy;
}

ShortText short_printf(const char *format, ...)
{
    ShortText spelled;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spelled.text, sizeof spelled.text, format, arguments);
    va_end(arguments);
    return spelled;
}

ShortText format_count(size_t count)
{
    if (count < 1000)
        return short_printf("%zu", count);
    return short_printf("%s,%03zu", format_count(count / 1000).text, count % 1000);
}

ShortText format_bytes(size_t bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1000 && unit + 1 < COUNT_OF(units)) {
        amount /= 1000;
        unit++;
    }
    return short_printf("%.*f %s", unit > 0, amount, units[unit]);
}

ShortText format_duration(double seconds)
{
    long whole = lround(seconds);
    if (whole < 60)
        return short_printf("%.*fs", seconds < 10 ? 2 : 1, seconds);
    if (whole < 3600)
        return short_printf("%ldm%02lds", whole / 60, whole % 60);
    return short_printf("%ldh%02ldm", whole / 3600, whole / 60 % 60);
}

ShortText format_number(double number)
{
    for (int digits = 15;; digits++) {
        ShortText spelled = short_printf("%.*g", digits, number);
        if (digits == 17 || strtod(spelled.text, NULL) == number)
            return spelled;
    }
}

enum { LONGEST_NAME = 64 };

/* Edits from `a` to `b`, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_NAME), columns = strnlen(b, LONGEST_NAME);
    unsigned char cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j) {
                bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
                least = size_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = size_min(least, cost[i - 1][j - 1] + !same);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = size_min(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)least;
        }
    }
    return cost[rows][columns];
}

void hint_offer(Hint *hint, const char *name)
{
    size_t distance = edit_distance(hint->given, name), length = strlen(hint->given);
    if (length >= 3 && text_starts_with(name, hint->given))
        distance = size_min(distance, 1 + length / 4); /* an abbreviation is a near miss */
    if (!hint->nearest || distance < hint->distance) {
        hint->nearest = name;
        hint->distance = distance;
    }
    text_printf(&hint->all, "%s%s", hint->all.length ? ", " : "", name);
}

bool hint_is_close(const Hint *hint)
{
    return hint->nearest && hint->distance <= (strlen(hint->given) + 2) / 3;
}

static void explain(Hint *hint, bool always_list, Error *error)
{
    bool close = hint_is_close(hint);
    if (hint->nearest && (always_list || !close))
        error_append(error, "; choose from %s", text_get(&hint->all));
    if (close)
        error_append(error, "; did you mean '%s'?", hint->nearest);
    text_free(&hint->all);
}

void hint_explain(Hint *hint, Error *error)
{
    explain(hint, false, error);
}

void hint_explain_fully(Hint *hint, Error *error)
{
    explain(hint, true, error);
}
