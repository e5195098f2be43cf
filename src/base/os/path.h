/* Paths and folders. */
#pragma once

#include "base/memory.h"

#define PATH_STANDARD_INPUT "/dev/stdin"

/* For a file to read: standard input for "-", and otherwise `path`. */
const char *path_of_input(const char *path);

/* Whether it only numbers a descriptor of this process, as a shell's <(...) does. Such a path is in
 * no folder of the user's, and means nothing to a later command. */
bool path_is_descriptor(const char *path);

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
