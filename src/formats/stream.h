/* The content of a file or of a member of a zip archive, in order and through a buffer, with any
 * gzip around a file, or zlib around a TFRecord, taken off. Failures are STATUS_DATA and name the
 * file. A path may be a pipe's: see base/os/pipe.h. */
#pragma once

#include "formats/archive.h"

typedef struct Stream Stream;

/* `member` may be null. `path` must outlive the stream. Null on failure. */
Stream *stream_open(const char *path, const ArchiveMember *member, Error *error);

/* A stream of UTF-8 without a byte-order mark, also from a file in UTF-16. */
Stream *stream_open_text(const char *path, Error *error);

/* Called whenever a live stream is about to wait. It must not use the stream. */
typedef bool StreamIdler(void *context, Error *error);

/* A pipe's content as it arrives, once. A peek waits for no more than it wants, and fails with a
 * signal's status if one has been caught. Null on failure. */
Stream *stream_open_live(const char *path, StreamIdler *idle, void *context, Error *error);

/* Leaves all that a live stream has not consumed, and cannot be had again, to later calls of
 * stream_open. Only stream_close may follow. */
bool stream_give_back(Stream *stream, Error *error);

/* As for stream_open_text. The result owns `stream`, which is closed on failure. */
Stream *stream_as_text(Stream *stream, Error *error);

/* Accepts null. */
void stream_close(Stream *stream);

/* Shows the next bytes: at least `wanted`, unless the content ends first. They are valid until the
 * next peek. Memory grows with what is found, never with what is wanted. */
bool stream_peek(Stream *stream, size_t wanted, Bytes *ahead, Error *error);

/* The same for the start of the content, but a live stream waits for nothing after a newline. */
bool stream_peek_head(Stream *stream, size_t wanted, Bytes *head, Error *error);

/* Passes over bytes that a peek has shown. */
void stream_consume(Stream *stream, size_t size);

/* Passes over `size` bytes, or all that are left. */
bool stream_skip(Stream *stream, size_t size, Error *error);

/* The size of the content. A wrapper that declares `expected` bytes is taken at its word here, and
 * held to it when it is read. */
bool stream_measure(const char *path, const ArchiveMember *member, size_t expected, size_t *size,
                    Error *error);

/* Reads all of the content, which must be `size` bytes, to `out`. */
bool stream_load(const char *path, const ArchiveMember *member, void *out, size_t size,
                 Error *error);
