/* Sources on the command line. */
#pragma once

#include "features/source_spec.h"

/* Reads the values of `option`, which is --x or --y, as a SplitSpec has them. */
bool source_specs_from_arguments(MemoryPool *pool, const char *option, const char *const *arguments,
                                 size_t count, List *sources, Error *error);
