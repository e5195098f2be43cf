/* The one rule for users' names that share a heading, an object or a set of tags with cnet's own.
 */
#pragma once

#include "base/memory.h"

/* A name that is among `own`, or earlier in `names`, is replaced by the first of NAME.1, NAME.2,
 * ... that is free, which is how pandas and R read a repeated heading. All others stay as they are.
 * `own` ends with a null, and may be null. */
void distinct_names(MemoryPool *pool, const char **names, size_t count, const char *const *own);
