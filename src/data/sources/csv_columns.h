/* Which columns of a table each feed takes. */
#pragma once

#include "data/sources/source.h"
#include "features/columns.h"
#include "formats/csv/sniff.h"

/* Sets chosen[i] to the columns of the source's feed i, by its options or by default, and says what
 * each feed holds. */
bool csv_columns_choose(DataSource *source, const CsvLayout *layout, ColumnList *chosen,
                        Error *error);
