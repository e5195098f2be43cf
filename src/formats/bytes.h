/* Looking into a run of bytes. */
#pragma once

#include <string.h>

#include "base/os/file.h"

/* Without its zero. */
static inline Bytes bytes_of_text(const char *text)
{
    return (Bytes){text, strlen(text)};
}

/* What follows the first `count` of them. */
static inline Bytes bytes_after(Bytes bytes, size_t count)
{
    return (Bytes){(const char *)bytes.data + count, bytes.size - count};
}

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline bool bytes_start_with(Bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

static inline bool bytes_contain(Bytes bytes, char wanted)
{
    return memchr(bytes.data, wanted, bytes.size) != NULL;
}

/* How often `wanted` occurs, counting no further than `limit`. */
static inline size_t bytes_count(Bytes bytes, char wanted, size_t limit)
{
    const char *at = bytes.data, *end = at + bytes.size;
    size_t count = 0;
    for (; count < limit; count++, at++) {
        at = memchr(at, wanted, (size_t)(end - at));
        if (!at)
            break;
    }
    return count;
}

/* The unsigned integer in `size` bytes, least or most significant first. */
static inline uint64_t bytes_little_endian(const void *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = size; i-- > 0;)
        number = number << 8 | ((const uint8_t *)bytes)[i];
    return number;
}

static inline uint64_t bytes_big_endian(const void *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | ((const uint8_t *)bytes)[i];
    return number;
}
