/* How a table is written: its delimiter, its header and its decimal mark. What its source states
 * comes first, then what the table plainly shows, and then what the training table had. */
#pragma once

#include "data/sources/source.h"
#include "features/columns.h"
#include "formats/csv/sniff.h"

/* Settles the delimiter and the header. */
bool csv_dialect_find_layout(DataSource *source, CsvLayout *layout, Error *error);

/* Settles the decimal mark by the columns that each feed has `chosen`, and then writes the whole
 * dialect to the feeds' options. */
void csv_dialect_settle(DataSource *source, const ColumnList *chosen, CsvLayout *layout);
