/* Aligned columns. */
#pragma once

#include "base/text/text.h"

/* Table table = {.pool = pool, .align = "llr"}: a letter a column, for left or right.
 *
 * A table with an `importance` has its headings in the first row. To fit a width it shortens long
 * cells, then leaves out columns, and says which. Any other table is left to console_print. */
typedef struct Table {
    MemoryPool *pool;
    const char *align;
    const char *importance; /* a digit a column; the lowest is left out first */
    const char **cells;
    size_t count;
} Table;

/* Fills the next cell, row by row. See unicode_add_visible. */
void table_add(Table *table, const char *format, ...) PRINTF_LIKE(2);

/* Fills one cell for each column, as for the headings. */
void table_add_row(Table *table, const char *const *cells);

/* Adds a column and its heading, to a table that has no other row yet. */
void table_add_column(Table *table, const char *heading, char align, char importance);

/* A `width` of 0 is no limit. */
void table_write(const Table *table, size_t width, Text *text);
void table_print(const Table *table);
