/* Counts, sizes and durations, spelled for people. Nothing here allocates. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* A few words returned by value, for use within one expression: format_bytes(n).text. */
typedef struct ShortText {
    char text[128];
} ShortText;

ShortText short_printf(const char *format, ...) PRINTF_LIKE(1);
ShortText format_count(size_t count);      /* 1,234,567 */
ShortText format_bytes(size_t bytes);      /* 47.0 MB */
ShortText format_duration(double seconds); /* 0.52s, 3m07s */
