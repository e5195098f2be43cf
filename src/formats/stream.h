/* The content of a file, in order and through a buffer, with any gzip around it taken off. This
 * module owns zlib and libdeflate. Failures are STATUS_DATA and name the file. */
#pragma once

#include "formats/magic.h"

typedef struct Stream Stream;

/* One file within a zip archive. */
typedef struct Member {
    size_t offset, packed_size, size;
    bool deflated;
    uint32_t crc;
} Member;

/* `member` may be null. `path` must outlive the stream. Null on failure. */
Stream *stream_open(const char *path, const Member *member, Error *error);

/* Accepts null. */
void stream_close(Stream *stream);

/* From here on, yields UTF-8 without a byte-order mark, also from UTF-16. May replace *stream. */
bool stream_expect_text(Stream **stream, Error *error);

/* Shows the next bytes: at least `wanted`, unless the content ends first. They are valid until the
 * next peek. Memory grows with what is found, never with what is wanted. */
bool stream_peek(Stream *stream, size_t wanted, Bytes *ahead, Error *error);

/* Passes over bytes that a peek has shown. */
void stream_consume(Stream *stream, size_t size);

/* Copies up to `size` bytes to `out`, or drops them if that is null. */
bool stream_read(Stream *stream, void *out, size_t size, size_t *got, Error *error);

/* The size of the content. A wrapper that declares `expected` bytes is taken at its word here, and
 * held to it when it is read. */
bool stream_measure(const char *path, const Member *member, size_t expected, size_t *size,
                    Error *error);

/* Reads all of the content, which must be `size` bytes, to `out`. */
bool stream_load(const char *path, const Member *member, void *out, size_t size, Error *error);
