/* Whether one column is another in disguise: in other units, other words or another scale. */
#pragma once

#include "init/table_profile.h"

/* A column that merely predicts the target well is no copy, since the target does not give it back.
 */
bool likeness_is_near_copy(const TableProfile *table, const ColumnProfile *column,
                           const ColumnProfile *target);
