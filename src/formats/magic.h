/* What a run of bytes is, judged by its content. */
#pragma once

#include "base/file.h"

bool bytes_start_with(Bytes bytes, const char *prefix);

/* Whether they begin with a length and its checksum, as a TFRecord does. */
bool bytes_start_record(Bytes bytes);

/* If they are something that often stands where data should be: what it is and what to do, as in
 * "an HTML page, ...". Otherwise null. */
const char *bytes_impostor(Bytes head);

/* "UTF-16LE" or "UTF-16BE" if they begin as such a text does, or else null. */
const char *bytes_utf16(Bytes head);

/* A copy with a zero after it. What is not UTF-8 is taken for Windows-1252, as Excel writes it. */
char *text_to_utf8(MemoryPool *pool, Bytes text) NEVER_NULL;

/* The unsigned integer in `size` bytes, least or most significant first. */
static inline uint64_t little_endian(const void *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = size; i-- > 0;)
        number = number << 8 | ((const uint8_t *)bytes)[i];
    return number;
}

static inline uint64_t big_endian(const void *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | ((const uint8_t *)bytes)[i];
    return number;
}
