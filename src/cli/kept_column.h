/* The column `kept_epoch` in tables of runs and of trials. A row is a JSON object that has `epochs`
 * and `kept_epoch`. */
#pragma once

#include "base/text/json.h"

/* Whether any of the array's rows ends with the weights of an epoch before its last. */
bool kept_column_is_needed(const json_t *rows);

ShortText kept_column_cell(const json_t *row);
