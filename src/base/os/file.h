/* Reading files; atomic_file.h makes files. Failures to write are
 * STATUS_RESOURCE. */
#pragma once

#include <sys/types.h>

#include "base/os/path.h"

typedef struct Bytes {
    const void *data;
    size_t size;
} Bytes;

/* Reads a file or a pipe, and puts a zero after it. Fails with `status` if that cannot be done or
 * there are more than `limit` bytes. The file becomes one of the command's inputs: see inputs.h. */
bool file_read(MemoryPool *pool, const char *path, size_t limit, Status status, Bytes *content,
               Error *error);

/* Likewise for a file that cnet keeps in a run. It does not become an input, and may not be a link.
 */
bool file_read_own(MemoryPool *pool, const char *path, size_t limit, Status status, Bytes *content,
                   Error *error);

/* A new descriptor, or -1. Standard input is read from where it stands, and may be a socket. */
int file_open_to_read(const char *path, int flags);

/* Waits for some bytes of an open file, and reads them. Returns how many, 0 at its end, or -1. */
ssize_t file_get_some(int descriptor, void *bytes, size_t capacity);

/* Reads from an open file until `capacity` bytes or its end. Returns how many, or -1. */
ssize_t file_get(int descriptor, void *bytes, size_t capacity);

/* Writes all of `content` to an open file, which `path` names in a message. */
bool file_put(int descriptor, const char *path, Bytes content, Error *error);

/* file_open_to_read, for a descriptor that is closed by file_close, or else when the pool is freed.
 */
int *file_open_in(MemoryPool *pool, const char *path, int flags) NEVER_NULL;
void file_close(int *descriptor);
