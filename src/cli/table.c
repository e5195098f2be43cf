#include "cli/table.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text/unicode.h"

enum { COLUMN_GAP = 2 };

void table_add(Table *table, const char *format, ...)
{
    Text cell = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&cell, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < cell.length; i++)
        if (iscntrl((unsigned char)cell.bytes[i]))
            cell.bytes[i] = '?';
    POOL_PUSH(table->pool, table->cells, table->count, text_finish(&cell, table->pool));
}

void table_add_row(Table *table, const char *const *cells)
{
    for (size_t i = 0; table->align[i]; i++)
        table_add(table, "%s", cells[i]);
}

void table_write(const Table *table, Text *text)
{
    size_t columns = size_max(strlen(table->align), 1);
    size_t *widths = pool_alloc(table->pool, columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] = size_max(widths[i % columns], unicode_width(table->cells[i]));

    size_t blanks = 0; /* written only when a cell follows, so that no line ends in one */
    for (size_t i = 0; i < table->count; i++) {
        const char *cell = table->cells[i];
        size_t column = i % columns, padding = widths[column] - unicode_width(cell);
        bool right = table->align[column] == 'r';
        if (right)
            blanks += padding;
        if (*cell) {
            text_printf(text, "%*s%s", (int)blanks, "", cell);
            blanks = 0;
        }
        blanks += right ? COLUMN_GAP : padding + COLUMN_GAP;
        if (column + 1 == columns) {
            text_add(text, "\n");
            blanks = 0;
        }
    }
}

void table_print(const Table *table)
{
    Text text = {0};
    table_write(table, &text);
    fputs(text_get(&text), stdout);
    text_free(&text);
}
