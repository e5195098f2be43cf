/* Comparing strings, and a buffer in which to build one. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"
#include "base/text/format.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* By their bytes. */
void text_sort(const char **texts, size_t count);

/* A growing run of bytes, always followed by a zero. Zero is an empty one. */
typedef struct Text {
    char *bytes;
    size_t length, capacity;
    MemoryPool pool; /* of `bytes` */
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
