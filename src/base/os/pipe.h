/* Pipes as data files.
 *
 * Readers open a file several times, and seek in it, but a pipe can be read once. So the first to
 * open one copies all of it to a file in memory, which lasts as long as the process, and every
 * reader gets that file. Any thread may use these, and a forked child has what its parent had.
 */
#pragma once

#include "base/os/file.h"

/* Whether `path` is a pipe, or standard input that cannot be opened again as a file. */
bool path_is_pipe(const char *path);

/* The file to open in place of `path`, which is `path` itself unless that is a pipe. Null on
 * failure. */
const char *pipe_as_file(const char *path, Error *error);

/* For one who has begun to read a pipe, and leaves it to others: these bytes come before what is
 * still in it. */
bool pipe_give_back(const char *path, Bytes bytes, Error *error);

/* The memory that holds what came through `path`; 0 for a file. */
size_t pipe_bytes(const char *path);
