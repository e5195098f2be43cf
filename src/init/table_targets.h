/* The targets of a table, as the model's outputs and as the split's `y`. */
#pragma once

#include "init/table_profile.h"

/* Adds the heads, and writes `y`. `test` is null unless there is a test table with targets. */
bool table_targets_write(Draft *draft, const TableProfile *train, const TableProfile *test,
                         Error *error);
