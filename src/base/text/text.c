#include "base/text/text.h"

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
    pool_free(&text->pool);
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
        text->bytes = pool_resize(&text->pool, text->capacity);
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
    if (!*cell || !strchr("=+-@\t\r", *cell))
        return false;
    char *end;
    (void)strtod(cell, &end);
    return *end != '\0'; /* a number with a sign is no formula */
}

void text_add_csv(Text *text, const char *cell)
{
    const char *quote = strpbrk(cell, ",\"\r\n") ? "\"" : "";
    text_add(text, quote);
    if (is_formula(cell))
        text_add(text, "'");
    for (; *cell; cell++) {
        if (*cell == '"')
            text_add(text, "\"");
        text_write(text, cell, 1);
    }
    text_add(text, quote);
}

char *text_finish(Text *text, MemoryPool *pool)
{
    char *copy = pool_copy(pool, text_get(text), text->length + 1);
    text_free(text);
    return copy;
}
