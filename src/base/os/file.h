/* Paths, folders and reading files; atomic_file.h makes files. Failures to write are
 * STATUS_RESOURCE. */
#pragma once

#include <sys/types.h>

#include "base/memory.h"

/* `path` if it is absolute or `folder` is ".", or else the two with a slash between. */
char *path_join(MemoryPool *pool, const char *folder, const char *path);

/* "a/b" for "a/b/c.txt", and "." for "c.txt". */
char *path_folder(MemoryPool *pool, const char *path);

/* "c.txt" for "a/b/c.txt"; points into `path`. */
const char *path_name(const char *path);

/* From the root, with links resolved if the path exists. */
char *path_absolute(MemoryPool *pool, const char *path);

/* Where a link points, as a path that starts where `path` does. Null if `path` is no link. */
char *path_link_target(MemoryPool *pool, const char *path);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
bool path_is_regular(const char *path);
bool path_is_link(const char *path);

/* Like mkdir -p. */
bool folder_make(const char *path, Error *error);

/* The names in a folder but "." and "..", sorted by their bytes. Fails with `status`. */
bool folder_list(MemoryPool *pool, const char *path, Status status, char ***names, size_t *count,
                 Error *error);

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

/* Reads from an open file until `capacity` bytes or its end. Returns how many, or -1. */
ssize_t file_get(int descriptor, void *bytes, size_t capacity);

/* Writes all of `content` to an open file, which `path` names in a message. */
bool file_put(int descriptor, const char *path, Bytes content, Error *error);
