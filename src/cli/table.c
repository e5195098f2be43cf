#include "cli/table.h"

#include <ctype.h>
#include <stdio.h>

#include "base/unicode.h"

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

void table_write(const Table *table, Text *text)
{
    size_t columns = size_max(strlen(table->align), 1), owed = 0;
    size_t *widths = pool_alloc(table->pool, columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++)
        widths[i % columns] = size_max(widths[i % columns], unicode_width(table->cells[i]));
    for (size_t i = 0; i < table->count; i++) {
        const char *cell = table->cells[i];
        size_t column = i % columns, gap = widths[column] - unicode_width(cell);
        bool right = table->align[column] == 'r';
        owed += right ? gap : 0; /* blanks wait for a cell to follow, so that no line ends in one */
        if (*cell) {
            text_printf(text, "%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += (right ? 0 : gap) + 2;
        if (column + 1 == columns) {
            text_add(text, "\n");
            owed = 0;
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
