/* The columns of a table that are no targets, as the split's `x`. */
#pragma once

#include "init/table_profile.h"

/* Writes `x`, and sets the problem's input. `test` may be null. */
bool table_inputs_write(Draft *draft, const TableProfile *train, const TableProfile *test,
                        Error *error);
