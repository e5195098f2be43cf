/* What the images that are predicted from some files are called. */
#pragma once

#include "base/memory.h"

/* A relative path for each of `files`: its own, from the deepest folder that holds them all, ending
 * in .png. No two are the same, and none has a ".." in it. */
const char **image_names_of_files(MemoryPool *pool, const char *const *files, size_t count);
