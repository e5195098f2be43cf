/* The ~ of a shell, for paths that no shell has seen. */
#pragma once

#include "base/memory.h"

/* `path` with a first part of ~ or ~USER replaced by that home folder. As in a shell, it stays as
 * it is if there is no such user. */
const char *path_expand_home(MemoryPool *pool, const char *path) NEVER_NULL;
