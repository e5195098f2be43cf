#include "cli/assessment_text.h"

#include "base/os/console.h"
#include "base/text/float_text.h"
#include "cli/table.h"

enum { MAX_ROWS = 10 }; /* the report's files have the rest */

/* Through a table, which makes the user's names safe for a terminal. */
static void print_line(MemoryPool *pool, const char *line)
{
    Table table = {.pool = pool, .align = "l"};
    table_add(&table, "%s", line);
    table_print(&table);
}

static void print_heading(MemoryPool *pool, const char *heading)
{
    console_print(stdout, "\n");
    print_line(pool, heading);
}

/* The first column is of names, and the others of numbers. */
static Table table_of_width(MemoryPool *pool, size_t width)
{
    char *align = pool_alloc(pool, width + 1, 1);
    memset(align, 'r', width);
    align[0] = 'l';
    return (Table){.pool = pool, .align = align};
}

static void add_cell(Table *table, SheetCell cell)
{
    table_add(table, "%s", cell.text ? cell.text : sheet_spell(cell.number).text);
}

static void print_sheet(MemoryPool *pool, const Sheet *sheet)
{
    size_t rows = sheet_rows(sheet), shown = size_min(rows, MAX_ROWS);
    Table table = table_of_width(pool, sheet->width);
    table_add_row(&table, sheet->headings);
    for (size_t i = 0; i < shown * sheet->width; i++)
        add_cell(&table, sheet->cells[i]);
    table_print(&table);
    if (shown < rows)
        print_line(pool, short_printf("and %s more", format_count(rows - shown).text).text);
}

/* A column for each score, so that no line begins as those of the model's metrics do. */
static void print_scores(MemoryPool *pool, const Sheet *scores)
{
    Table table = table_of_width(pool, sheet_rows(scores) + 1);
    for (size_t column = 0; column < scores->width; column++) {
        table_add(&table, "%s", scores->headings[column]);
        for (size_t row = 0; row < sheet_rows(scores); row++)
            add_cell(&table, sheet_cell(scores, row, column));
    }
    table_print(&table);
}

void assessment_print(MemoryPool *pool, const Assessment *assessment, bool is_named)
{
    if (!assessment->samples)
        return;
    const char *of = is_named ? pool_printf(pool, " for %s", assessment->output) : "";
    const char *on = assessment->is_drawn ? pool_printf(pool, ", on %s randomly drawn samples",
                                                        format_count(assessment->samples).text)
                                          : "";
    print_heading(pool,
                  pool_printf(pool, "The trivial guess%s is %s%s", of, assessment->guess, on));
    print_scores(pool, &assessment->scores);
    if (sheet_rows(&assessment->curve)) {
        OperatingPoint best = assessment->ranking.best;
        print_heading(pool, pool_printf(pool,
                                        "The best F1 is %.4g, at the threshold %s "
                                        "(precision %.4g, recall %.4g)",
                                        best.f1, format_number(best.threshold).text, best.precision,
                                        best.recall));
    }
    if (sheet_rows(&assessment->parts)) {
        print_heading(pool, assessment->kind == OUTPUT_LABELS ? "Each label" : "Each target");
        print_sheet(pool, &assessment->parts);
    }
    if (sheet_rows(&assessment->importance)) {
        print_heading(pool, pool_printf(pool, "How much %s rises when a column is shuffled",
                                        assessment->importance_score));
        print_sheet(pool, &assessment->importance);
    }
}
