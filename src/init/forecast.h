/* A spec that forecasts some columns of a table from the rows before. */
#pragma once

#include "init/table_profile.h"

/* Writes every section. With no targets, it forecasts each column of numbers. `test` may be null.
 */
bool forecast_draft(Draft *draft, const TableProfile *train, const TableProfile *test,
                    Error *error);
