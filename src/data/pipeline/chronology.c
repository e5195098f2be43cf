#include "data/pipeline/chronology.h"

#include <stdlib.h>

#include "data/table_reader.h"
#include "formats/text/date.h"

#define JUMP 1.5 /* times the usual step, which leaves room for months of all lengths */

enum { DAYS_A_WEEK = 7, FIRST_SATURDAY = 2, LONGEST_WEEKEND = 5 }; /* in days, of 1970 */

/* A column's dates in one of the two orders of day and month. */
typedef struct Timeline {
    DateOrder order;
    double *seconds; /* of each row; null once a cell is no date in this order */
    size_t backwards, repeats, jumps;
    size_t first_backwards, first_repeat, first_jump;
} Timeline;

static ParsedDate parse_cell(Bytes cell, DateOrder order)
{
    ShortText text = short_printf("%.*s", (int)cell.size, cell.size ? (const char *)cell.data : "");
    return date_parse(text.text + strspn(text.text, " "), order);
}

/* By the first row; the table's width if there is none. */
static size_t find_dates(const TableReader *table)
{
    size_t column = 0;
    while (column < table->width &&
           parse_cell(table->cells[column], DATE_ORDER_UNKNOWN).spelling == DATE_NONE)
        column++;
    return column;
}

static void add_date(Timeline *line, size_t row, Bytes cell)
{
    if (!line->seconds)
        return;
    ParsedDate date = parse_cell(cell, line->order);
    line->seconds[row] = date.seconds;
    if (date.spelling == DATE_NONE)
        line->seconds = NULL;
}

static int compare_numbers(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median_step(const double *seconds, size_t rows)
{
    double *steps = memory_new(rows - 1, sizeof *steps);
    for (size_t row = 1; row < rows; row++)
        steps[row - 1] = seconds[row] - seconds[row - 1];
    qsort(steps, rows - 1, sizeof *steps, compare_numbers);
    double median = steps[(rows - 2) / 2];
    free(steps);
    return median;
}

static bool has_weekends(const double *seconds, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        double days = seconds[row] / SECONDS_A_DAY - FIRST_SATURDAY;
        if (days - floor(days / DAYS_A_WEEK) * DAYS_A_WEEK < 2)
            return true;
    }
    return false;
}

static void note_fault(size_t *count, size_t *first, size_t row)
{
    if (!*count)
        *first = row;
    ++*count;
}

/* Working days skip weekends and holidays. Dates that mostly repeat have their times elsewhere. */
static void find_faults(Timeline *line, size_t rows)
{
    double usual = median_step(line->seconds, rows), longest = JUMP * usual;
    if (usual == SECONDS_A_DAY && !has_weekends(line->seconds, rows))
        longest = LONGEST_WEEKEND * SECONDS_A_DAY;
    for (size_t row = 1; row < rows; row++) {
        double step = line->seconds[row] - line->seconds[row - 1];
        if (step < 0)
            note_fault(&line->backwards, &line->first_backwards, row);
        else if (usual > 0 && step == 0)
            note_fault(&line->repeats, &line->first_repeat, row);
        else if (usual > 0 && step > longest)
            note_fault(&line->jumps, &line->first_jump, row);
    }
}

static size_t count_faults(const Timeline *line)
{
    return line->seconds ? line->backwards + line->repeats + line->jumps : SIZE_MAX;
}

static void warn(const DataSource *source, const char *column, const Timeline *line,
                 Notices *notices)
{
    const char *fault = "jump", *fix = "add the rows that are missing";
    size_t count = line->jumps, row = line->first_jump;
    if (line->backwards) {
        fault = "run backwards";
        fix = "sort the rows, oldest first, and give each series columns of its own";
        count = line->backwards;
        row = line->first_backwards;
    } else if (line->repeats) {
        fault = "repeat";
        fix = "keep one row for each time";
        count = line->repeats;
        row = line->first_repeat;
    }
    if (count)
        notice_warn(notices,
                    "%s: the dates in column '%s' %s in %zu of the rows, first at index %zu, but "
                    "windows take rows for even steps in time; %s",
                    source->path, column, fault, count, source->first_row + row, fix);
}

/* Reads the dates into both `lines`, and returns their column, or the width if there is none. */
static size_t read_dates(TableReader *table, Timeline lines[2])
{
    size_t none = table->layout->width, column = none;
    table->width = none;
    for (uint32_t row = 0; row < table->source->rows; row++) {
        MemoryPool scratch = {0};
        Error ignored; /* the file has just been read whole */
        bool ok = table_reader_read(table, row, &scratch, &ignored);
        if (ok && row == 0)
            column = find_dates(table);
        ok = ok && column != none;
        for (size_t i = 0; ok && i < 2; i++)
            add_date(&lines[i], row, table->cells[column]);
        pool_free(&scratch);
        if (!ok)
            return none;
        table->width = column + 1;
    }
    return column;
}

void chronology_check(const DataSource *source, Notices *notices)
{
    MemoryPool pool = {0};
    TableReader table;
    if (!notices || source->rows < 2 || !table_reader_open(&table, &pool, source))
        return;
    Timeline lines[] = {
        {.order = DATE_DAY_FIRST, .seconds = pool_alloc(&pool, source->rows, sizeof(double))},
        {.order = DATE_MONTH_FIRST, .seconds = pool_alloc(&pool, source->rows, sizeof(double))},
    };
    size_t column = read_dates(&table, lines);
    table_reader_close(&table);
    if (column < table.layout->width) {
        for (size_t i = 0; i < COUNT_OF(lines); i++)
            if (lines[i].seconds)
                find_faults(&lines[i], source->rows);
        const Timeline *likelier = &lines[count_faults(&lines[1]) < count_faults(&lines[0])];
        warn(source, table_reader_heading(&table, &pool, column), likelier, notices);
    }
    pool_free(&pool);
}
