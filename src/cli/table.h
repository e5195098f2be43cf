/* Aligned columns. */
#pragma once

#include "base/text/text.h"

/* Table table = {.pool = pool, .align = "llr"}: a letter a column, for left or right.
 *
 * To fit a width, a table with an `importance` shortens long cells. Then it leaves out columns,
 * down to two, and names them by their first cells. Any other table is left to console_print to
 * fold. */
typedef struct Table {
    MemoryPool *pool;
    const char *align;
    const char *importance; /* a digit a column; the lowest is left out first */
    bool last_may_go_below; /* its row, on a line of its own, if that column is left out */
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
