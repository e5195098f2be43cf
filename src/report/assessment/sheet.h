/* A table of texts and numbers, which a report shows as CSV, JSON, HTML or in a terminal. */
#pragma once

#include "base/text/json.h"

typedef struct SheetCell {
    const char *text; /* null for a number */
    double number;    /* NaN where it is not defined */
} SheetCell;

/* Zero is one with no rows, which reports leave out. The pool owns copies of all its texts. */
typedef struct Sheet {
    MemoryPool *pool;
    const char **headings;
    size_t width;
    SheetCell *cells; /* row by row */
    size_t cell_count;
} Sheet;

/* `headings` ends with a null. */
Sheet sheet_new(MemoryPool *pool, const char *const *headings);

#define SHEET_NEW(pool, ...) sheet_new(pool, (const char *const[]){__VA_ARGS__, NULL})

/* Each fills the next cell. */
void sheet_add_text(Sheet *sheet, const char *text);
void sheet_add_number(Sheet *sheet, double number);

static inline size_t sheet_rows(const Sheet *sheet)
{
    return sheet->width ? sheet->cell_count / sheet->width : 0;
}

static inline SheetCell sheet_cell(const Sheet *sheet, size_t row, size_t column)
{
    return sheet->cells[row * sheet->width + column];
}

/* The columns of `left` and then those of `right`, which has as many rows. */
Sheet sheet_join(const Sheet *left, const Sheet *right);

/* Adds nothing if there are no rows. An undefined number is an empty cell. */
void sheet_write_csv(const Sheet *sheet, Text *text);

/* An array with an object for each row. */
json_t *sheet_to_json(const Sheet *sheet);

/* For people: four digits, or all those before the point, and a dash if it is not defined. */
ShortText sheet_spell(double number);
