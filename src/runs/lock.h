/* Private to runs/: the lock that marks a run as live.
 *
 * It is an open-file-description lock on a file of its own: that kind reaches other machines over
 * NFS, holds between two opens in one process, and can be looked at without being taken. */
#pragma once

#include <stdbool.h>

#define RUN_LOCK ".lock"

enum { RUN_LOCK_FAILED = -1, RUN_LOCK_BUSY = -2 };

/* Returns a descriptor that holds the lock until it is closed, or one of the above with errno set.
 * `path` is of the lock file, relative to `folder` as for openat. */
int run_lock_take(int folder, const char *path);

/* `unknown` is the answer where the file system cannot tell. */
bool run_lock_is_held(const char *path, bool unknown);
