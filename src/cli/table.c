#include "cli/table.h"

#include "base/os/console.h"
#include "base/text/fit.h"
#include "base/text/unicode.h"

enum {
    COLUMN_GAP = 2,
    NARROW_CELL = 20, /* holds any number; only a wider cell is shortened to save a column */
    MIN_COLUMNS = 2,
    BELOW_INDENT = 4,
    MAX_NAMED_COLUMNS = 4, /* of those that are left out */
};

void table_add(Table *table, const char *format, ...)
{
    Text cell = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&cell, format, arguments);
    va_end(arguments);
    POOL_PUSH(table->pool, table->cells, table->count,
              unicode_make_visible(table->pool, text_get(&cell)));
    text_free(&cell);
}

void table_add_row(Table *table, const char *const *cells)
{
    for (size_t i = 0; table->align[i]; i++)
        table_add(table, "%s", cells[i]);
}

void table_add_column(Table *table, const char *heading, char align, char importance)
{
    bool first = table->count == 0;
    table->align = pool_printf(table->pool, "%s%c", first ? "" : table->align, align);
    table->importance =
        pool_printf(table->pool, "%s%c", first ? "" : table->importance, importance);
    table_add(table, "%s", heading);
}

/* As wide as their widest cells. */
static FitColumn *measure(const Table *table, size_t count)
{
    FitColumn *columns = pool_alloc(table->pool, count, sizeof *columns);
    for (size_t i = 0; i < table->count; i++) {
        FitColumn *column = &columns[i % count];
        column->width = size_max(column->width, COLUMN_GAP + unicode_width(table->cells[i]));
        column->importance = table->importance ? table->importance[i % count] : 0;
    }
    return columns;
}

static FitColumn *widest(FitColumn *columns, size_t count)
{
    FitColumn *found = NULL;
    for (size_t i = 0; i < count; i++)
        if (!columns[i].hidden && (!found || columns[i].width > found->width))
            found = &columns[i];
    return found;
}

static void fit_to_width(MemoryPool *pool, FitColumn *columns, size_t count, size_t width)
{
    size_t room = width + COLUMN_GAP; /* the first column has no gap before it */
    const FitColumn *whole = pool_copy(pool, columns, count * sizeof *columns);
    for (size_t i = 0; i < count; i++)
        columns[i].width =
            size_min(columns[i].width, COLUMN_GAP + size_max(NARROW_CELL, width / 3));
    for (size_t shown = count; shown > MIN_COLUMNS && fit_width(columns, count) > room; shown--)
        fit_hide_one(columns, count);
    while (fit_width(columns, count) > room && widest(columns, count)->width > COLUMN_GAP)
        widest(columns, count)->width--;

    /* What is left over goes back to the shortened columns, the most important first. */
    for (int importance = '9'; importance >= '0'; importance--) {
        for (size_t i = 0; i < count; i++) {
            size_t spare = room - size_min(room, fit_width(columns, count));
            if (columns[i].importance == importance)
                columns[i].width = size_min(whole[i].width, columns[i].width + spare);
        }
    }
}

/* Returns whether it shortened a cell. */
static bool write_row(const Table *table, const char *const *cells, const FitColumn *columns,
                      size_t count, Text *text)
{
    bool shortened = false;
    size_t blanks = 0; /* written only when a cell follows, so that no line ends in one */
    for (size_t i = 0; i < count; i++) {
        if (columns[i].hidden)
            continue;
        size_t width = columns[i].width - COLUMN_GAP;
        const char *cell = unicode_shorten(table->pool, cells[i], width);
        shortened |= cell != cells[i];
        size_t padding = width - unicode_width(cell);
        bool right = table->align[i] == 'r';
        if (right)
            blanks += padding;
        if (*cell) {
            text_printf(text, "%*s%s", (int)blanks, "", cell);
            blanks = 0;
        }
        blanks += right ? COLUMN_GAP : padding + COLUMN_GAP;
    }
    text_add(text, "\n");
    return shortened;
}

/* Returns whether it shortened the cell. */
static bool write_below(MemoryPool *pool, const char *cell, size_t width, Text *text)
{
    const char *shown = unicode_shorten(pool, cell, width - size_min(width, BELOW_INDENT));
    if (*shown)
        text_printf(text, "%*s%s\n", BELOW_INDENT, "", shown);
    return shown != cell;
}

static void tell_of_the_rest(const Table *table, const FitColumn *columns, size_t count,
                             bool shortened, Text *text)
{
    size_t hidden = 0;
    for (size_t i = 0; i < count; i++) {
        if (!columns[i].hidden || !*table->cells[i])
            continue;
        if (hidden < MAX_NAMED_COLUMNS)
            text_printf(text, "%s%s", hidden ? ", " : "(not shown: ", table->cells[i]);
        hidden++;
    }
    if (hidden > MAX_NAMED_COLUMNS)
        text_printf(text, " and %zu more", hidden - MAX_NAMED_COLUMNS);
    if (hidden || shortened)
        text_printf(text, "%s; --json or | less -S shows all)\n", hidden ? "" : "(shortened");
}

void table_write(const Table *table, size_t width, Text *text)
{
    size_t count = size_max(strlen(table->align), 1);
    FitColumn *columns = measure(table, count);
    if (width && table->importance)
        fit_to_width(table->pool, columns, count, width);
    bool below = table->last_may_go_below && columns[count - 1].hidden;
    bool shortened = false;
    for (size_t first = 0; first + count <= table->count; first += count) {
        const char *const *row = table->cells + first;
        shortened |= write_row(table, row, columns, count, text);
        if (below && first > 0)
            shortened |= write_below(table->pool, row[count - 1], width, text);
    }
    tell_of_the_rest(table, columns, below ? count - 1 : count, shortened, text);
}

void table_print(const Table *table)
{
    Text text = {0};
    table_write(table, console_width(stdout), &text);
    console_print(stdout, text_get(&text));
    text_free(&text);
}
