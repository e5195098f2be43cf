#include "features/columns.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text/hint.h"
#include "base/text/unicode.h"

enum { ROOM_FOR_NAMES = 4096 }; /* bytes */

typedef struct ColumnNames {
    const char *const *names; /* may be null */
    size_t width;
    size_t recent; /* names mostly come in the file's order, so searches begin here */
} ColumnNames;

static bool find_name(ColumnNames *header, const char *word,
                      int (*compare)(const char *, const char *), size_t *index)
{
    for (size_t i = 0; header->names && i < header->width; i++) {
        *index = (header->recent + i) % header->width;
        if (compare(header->names[*index], word) == 0) {
            header->recent = *index + 1;
            return true;
        }
    }
    return false;
}

/* An accent may be a letter of its own, or a mark after one, as macOS writes it. */
static int compare_loosely(const char *a, const char *b)
{
    max_align_t room[ROOM_FOR_NAMES / sizeof(max_align_t)];
    MemoryPool pool = pool_within(room, sizeof room);
    int order = unicode_compare_caseless(unicode_compose(&pool, a), unicode_compose(&pool, b));
    pool_free(&pool);
    return order;
}

static bool find_any_spelling(ColumnNames *header, const char *word, size_t *index)
{
    return find_name(header, word, strcmp, index) ||
           find_name(header, word, compare_loosely, index);
}

static bool find_one(ColumnNames *header, const char *word, size_t *index)
{
    if (find_any_spelling(header, word, index))
        return true;
    char *end;
    long number = strtol(word, &end, 10);
    *index = number < 0 ? header->width + (size_t)number : (size_t)number;
    return end != word && !*end && *index < header->width;
}

/* "first..last" or "first-last", with both ends included; an end that is left out is the file's. */
static bool find_range(MemoryPool *pool, ColumnNames *header, const char *word, size_t *first,
                       size_t *last)
{
    if (find_one(header, word, first)) {
        *last = *first;
        return true;
    }
    const char *separator = "..", *mark = strstr(word, separator);
    if (!mark && *word) {
        separator = "-";
        mark = strstr(word + 1, separator); /* a dash at the start is a minus sign */
    }
    if (!mark)
        return false;
    const char *from = pool_printf(pool, "%.*s", (int)(mark - word), word);
    const char *to = mark + strlen(separator);
    *first = 0;
    *last = header->width - 1;
    if (*from && !find_one(header, from, first))
        return false;
    return !*to || find_one(header, to, last);
}

static bool no_such_column(const ColumnNames *header, const char *word, Error *error)
{
    error_set(error, STATUS_DATA, "there is no column '%s'", word);
    if (strchr(word, ':')) {
        error_append(error, "; write a range as first..last, which includes both");
    } else if (isdigit((unsigned char)word[*word == '-']) || !header->names) {
        error_append(error, "; the %zu columns have %sindices 0..%zu", header->width,
                     header->names ? "" : "no names, only ", header->width - 1);
    } else {
        Hint hint = {.given = word};
        for (size_t i = 0; i < header->width; i++)
            hint_offer(&hint, header->names[i]);
        hint_explain(&hint, error);
    }
    return false;
}

bool columns_choose(MemoryPool *pool, const List *written, const char *const *names, size_t width,
                    ColumnList *chosen, Error *error)
{
    ColumnNames header = {.names = names, .width = width};
    *chosen = (ColumnList){0};
    for (size_t i = 0; i < written->count; i++) {
        const char *word = LIST_AT(*written, char *, i);
        size_t first, last;
        if (!find_range(pool, &header, word, &first, &last))
            return no_such_column(&header, word, error);
        if (first > last)
            return fail(error, STATUS_DATA,
                        "the range '%s' runs backwards, from column %zu to column %zu; swap its "
                        "ends, or list the columns",
                        word, first + 1, last + 1);
        if (chosen->count + (last - first) >= COLUMNS_MAX)
            return fail(error, STATUS_DATA, "at most %s columns can be chosen",
                        format_count(COLUMNS_MAX).text);
        for (size_t column = first; column <= last; column++)
            POOL_PUSH(pool, chosen->indices, chosen->count, column);
    }
    return true;
}

bool columns_find(const char *const *wanted, size_t count, const char *const *names, size_t width,
                  size_t *positions, Error *error)
{
    ColumnNames header = {.names = names, .width = width};
    for (size_t i = 0; i < count; i++) {
        if (find_any_spelling(&header, wanted[i], &positions[i]))
            continue;
        error_set(error, STATUS_DATA, "the model reads the column '%s', but none has that name",
                  wanted[i]);
        Hint hint = {.given = wanted[i]};
        for (size_t j = 0; j < width; j++)
            hint_offer(&hint, names[j]);
        if (hint_is_close(&hint))
            error_append(error, "; if '%s' is meant, rename it", hint.nearest);
        hint_free(&hint);
        return false;
    }
    return true;
}

bool columns_are_named(const List *written, const char *const *names, size_t width)
{
    ColumnNames header = {.names = names, .width = width};
    size_t index;
    for (size_t i = 0; i < written->count; i++)
        if (!find_name(&header, LIST_AT(*written, char *, i), unicode_compare_caseless, &index))
            return false;
    return written->count > 0;
}

bool columns_are_positions(const List *written)
{
    for (size_t i = 0; i < written->count; i++) {
        const char *word = LIST_AT(*written, char *, i);
        if (word[strspn(word, "0123456789.")] || !strstr(word, ".."))
            return false;
    }
    return written->count > 0;
}
