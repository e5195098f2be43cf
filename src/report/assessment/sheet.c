#include "report/assessment/sheet.h"

#include <math.h>

#include "base/text/float_text.h"

#define LARGEST_WHOLE 1e15

Sheet sheet_new(MemoryPool *pool, const char *const *headings)
{
    Sheet sheet = {.pool = pool};
    for (; *headings; headings++)
        POOL_PUSH(pool, sheet.headings, sheet.width, pool_text(pool, *headings));
    return sheet;
}

static void add_cell(Sheet *sheet, SheetCell cell)
{
    if (cell.text)
        cell.text = pool_text(sheet->pool, cell.text);
    POOL_PUSH(sheet->pool, sheet->cells, sheet->cell_count, cell);
}

void sheet_add_text(Sheet *sheet, const char *text)
{
    add_cell(sheet, (SheetCell){.text = text});
}

void sheet_add_number(Sheet *sheet, double number)
{
    add_cell(sheet, (SheetCell){.number = number});
}

Sheet sheet_join(const Sheet *left, const Sheet *right)
{
    const Sheet *const sides[] = {left, right};
    Sheet both = {.pool = left->pool};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; i < sides[side]->width; i++)
            POOL_PUSH(both.pool, both.headings, both.width,
                      pool_text(both.pool, sides[side]->headings[i]));
    for (size_t row = 0; row < sheet_rows(left); row++)
        for (size_t side = 0; side < COUNT_OF(sides); side++)
            for (size_t i = 0; i < sides[side]->width; i++)
                add_cell(&both, sheet_cell(sides[side], row, i));
    return both;
}

static bool is_whole(double number)
{
    return fabs(number) < LARGEST_WHOLE && number == floor(number);
}

static void add_csv_cell(Text *text, SheetCell cell)
{
    char digits[FLOAT_TEXT_MAX];
    if (cell.text)
        text_add_csv(text, cell.text);
    else if (is_whole(cell.number))
        text_printf(text, "%.0f", cell.number);
    else if (!isnan(cell.number))
        text_write(text, digits, (size_t)(float_text_write(digits, (float)cell.number) - digits));
}

void sheet_write_csv(const Sheet *sheet, Text *text)
{
    if (!sheet_rows(sheet))
        return;
    for (size_t i = 0; i < sheet->width; i++) {
        text_add_csv(text, sheet->headings[i]);
        text_add(text, i + 1 < sheet->width ? "," : "\n");
    }
    for (size_t i = 0; i < sheet->cell_count; i++) {
        add_csv_cell(text, sheet->cells[i]);
        text_add(text, (i + 1) % sheet->width ? "," : "\n");
    }
}

static json_t *cell_to_json(SheetCell cell)
{
    if (cell.text)
        return json_text(cell.text);
    return is_whole(cell.number) ? json_integer((json_int_t)cell.number) : json_float(cell.number);
}

json_t *sheet_to_json(const Sheet *sheet)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < sheet_rows(sheet); row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < sheet->width; i++)
            json_object_set_new(object, sheet->headings[i],
                                cell_to_json(sheet_cell(sheet, row, i)));
        json_array_append_new(rows, object);
    }
    return rows;
}

ShortText sheet_spell(double number)
{
    if (isnan(number))
        return short_printf("-");
    if (fabs(number) >= 1000 && fabs(number) < LARGEST_WHOLE)
        return short_printf("%.0f", number);
    return short_printf("%.4g", number);
}
