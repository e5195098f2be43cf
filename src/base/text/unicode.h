/* Text in UTF-8, by way of utf8proc. Any bytes are accepted: one that belongs to no character
 * counts as a character of its own, one column wide. */
#pragma once

#include "base/text/text.h"

bool unicode_is_ascii(const char *bytes, size_t size);
bool unicode_is_valid(const char *bytes, size_t size);

/* Writes the character with that code, and returns its size: at most 4. */
size_t unicode_encode(long code, char *out);

/* A copy that is valid. If `text` is not, its encoding is unknown, so every byte beyond ASCII
 * becomes '?'. */
char *unicode_make_valid(MemoryPool *pool, const char *text) NEVER_NULL;

/* Adds `words` as people should see them. A character that a terminal would obey, or that cannot be
 * told from a space or from nothing, is spelled by its code, as <U+00A0>. A byte that is not UTF-8
 * is spelled <0xE9>. To do it twice changes nothing. */
void unicode_add_visible(Text *text, const char *words);
char *unicode_make_visible(MemoryPool *pool, const char *words) NEVER_NULL;

/* The same without allocating: as much as fits in `size` bytes, with '?' for each such character.
 */
void unicode_copy_visible(char *out, size_t size, const char *words);

/* The same for one line of JSON, where the spelling is \u00a0 and the meaning stays. */
void unicode_add_visible_json(Text *text, const char *json);

/* Columns on a terminal: two for a wide character, none for a combining one. */
size_t unicode_width(const char *text);

/* The length in bytes of the longest run of whole characters that begins `text` and fits in so
 * many bytes or columns. */
size_t unicode_cut_bytes(const char *text, size_t max_bytes);
size_t unicode_cut_width(const char *text, size_t max_width);

/* `text`, with "..." in place of its middle if it is wider than `max_width`. */
const char *unicode_shorten(MemoryPool *pool, const char *text, size_t max_width) NEVER_NULL;

/* Like strcasecmp, but for the letters of every alphabet. */
int unicode_compare_caseless(const char *a, const char *b);

/* `text` in normalization form C, in which an accent has one spelling. It may be `text` itself. */
const char *unicode_compose(MemoryPool *pool, const char *text) NEVER_NULL;

/* `text` without differences of case and width, as by NFKC_Casefold. It may be `text` itself. */
const char *unicode_fold(MemoryPool *pool, const char *text) NEVER_NULL;
