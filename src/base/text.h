/* Building text, spelling numbers, and finding the name that was meant. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* How many characters, in UTF-8. */
size_t text_letters(const char *text);

/* By their bytes. */
void text_sort(const char **texts, size_t count);

/* A growing run of bytes, always followed by a zero. Zero is an empty one. */
typedef struct Text {
    char *bytes;
    size_t length, capacity;
} Text;

void text_free(Text *text);
const char *text_get(const Text *text) NEVER_NULL;
void text_write(Text *text, const void *bytes, size_t length);
void text_add(Text *text, const char *more);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(Text *text, const char *format, va_list arguments);

/* Adds `cell` as one CSV field: quoted if it needs to be, and behind an apostrophe if a
 * spreadsheet would run it as a formula. */
void text_add_csv(Text *text, const char *cell);

/* Moves the content to `pool` and frees `text`. */
char *text_finish(Text *text, MemoryPool *pool) NEVER_NULL;

/* A few words returned by value, for use within one expression: format_bytes(n).text. */
typedef struct ShortText {
    char text[128];
} ShortText;

ShortText short_printf(const char *format, ...) PRINTF_LIKE(1);
ShortText format_count(size_t count);      /* 1,234,567 */
ShortText format_bytes(size_t bytes);      /* 47.0 MB */
ShortText format_duration(double seconds); /* 0.52s, 3m07s */
ShortText format_number(double number);    /* the fewest digits that read back as `number` */

/* Collects the valid names in order to answer an invalid one:
 *
 *     Hint hint = {.given = name};
 *     for (...) hint_offer(&hint, valid[i]);
 *     hint_explain(&hint, error);
 */
typedef struct Hint {
    const char *given;
    const char *nearest;
    size_t distance;
    Text all;
} Hint;

void hint_offer(Hint *hint, const char *name);

/* Whether the nearest name so far is likely to be the one that was meant. */
bool hint_is_close(const Hint *hint);

/* Appends "; did you mean 'x'?" if one name is close, or else the names. Frees the hint. */
void hint_explain(Hint *hint, Error *error);

/* The same, but always with the names. */
void hint_explain_fully(Hint *hint, Error *error);
