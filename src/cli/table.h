/* Aligned columns for a terminal. */
#pragma once

#include "base/text/text.h"

/* Table table = {.pool = pool, .align = "llr"}: a letter a column, for left or right. */
typedef struct Table {
    MemoryPool *pool;
    const char *align;
    const char **cells;
    size_t count;
} Table;

/* Fills the next cell, row by row. Control characters become '?'. */
void table_add(Table *table, const char *format, ...) PRINTF_LIKE(2);

/* Fills one cell for each column, as for the headings. */
void table_add_row(Table *table, const char *const *cells);

void table_write(const Table *table, Text *text);
void table_print(const Table *table);
