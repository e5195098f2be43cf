/* The model, and how it is trained, for a Problem. */
#pragma once

#include "init/draft.h"

/* The bins of each number in a table of that size; 0 to standardise it instead. */
size_t recipe_bins(size_t rows, size_t columns);

/* Adds every section after `data`. */
void recipe_write(Draft *draft);
