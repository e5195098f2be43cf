/* Text in UTF-8, by way of utf8proc. Any bytes are accepted: one that belongs to no character
 * counts as a character of its own, one column wide. Nothing here normalises. */
#pragma once

#include "base/memory.h"

bool unicode_is_ascii(const char *bytes, size_t size);
bool unicode_is_valid(const char *bytes, size_t size);

/* A copy that is valid. If `text` is not, its encoding is unknown, so every byte beyond ASCII
 * becomes '?'. */
char *unicode_make_valid(MemoryPool *pool, const char *text) NEVER_NULL;

/* Columns on a terminal: two for a wide character, none for a combining one. */
size_t unicode_width(const char *text);

/* The length in bytes of the longest run of whole characters that begins `text` and fits in so
 * many bytes or columns. */
size_t unicode_cut_bytes(const char *text, size_t max_bytes);
size_t unicode_cut_width(const char *text, size_t max_width);

/* Like strcasecmp, but for the letters of every alphabet. */
int unicode_compare_caseless(const char *a, const char *b);
