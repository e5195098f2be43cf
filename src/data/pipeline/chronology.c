#include "data/pipeline/chronology.h"

#include <stdlib.h>

#include "data/table_reader.h"
#include "formats/text/cell.h"
#include "formats/text/date.h"

#define JUMP 1.5 /* times the usual step, which leaves room for months of all lengths */

enum { DAYS_A_WEEK = 7, FIRST_SATURDAY = 2, LONGEST_WEEKEND = 5 }; /* in days, of 1970 */

static const char *const short_formats[] = {DATE_SHORT_FORMATS};

/* A column's dates in one way of reading them. */
typedef struct Timeline {
    DateOrder order;
    const char *format; /* if not null, in place of the order */
    double *seconds;    /* of each row, or NaN for a gap; null once a cell is no such date */
    double usual_step;
    size_t backwards, repeats, jumps;
    size_t first_backwards, first_repeat, first_jump;
} Timeline;

enum { ORDERS = 2, TIMELINES = ORDERS + COUNT_OF(short_formats) };

static ParsedDate parse_cell(Bytes cell, const Timeline *line)
{
    ShortText copy = short_printf("%.*s", (int)cell.size, cell.size ? (const char *)cell.data : "");
    const char *text = copy.text + strspn(copy.text, " ");
    return line->format ? date_parse_format(text, line->format) : date_parse(text, line->order);
}

/* Finds the column by the first row, and begins the lines that can read it. Returns the table's
 * width if there is none. */
static size_t find_dates(MemoryPool *pool, const TableReader *table, Timeline lines[TIMELINES])
{
    for (size_t column = 0; column < table->width; column++) {
        bool found = false;
        for (Timeline *line = lines; line < lines + TIMELINES; line++) {
            if (parse_cell(table->cells[column], line).spelling == DATE_NONE)
                continue;
            line->seconds = pool_alloc(pool, table->source->rows, sizeof *line->seconds);
            found = true;
        }
        if (found)
            return column;
    }
    return table->width;
}

static void add_date(Timeline *line, size_t row, Bytes cell)
{
    if (!line->seconds)
        return;
    ParsedDate date = parse_cell(cell, line);
    line->seconds[row] = date.spelling == DATE_NONE ? NAN : date.seconds;
    if (date.spelling == DATE_NONE && !cell_is_missing(cell))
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
    size_t count = 0;
    for (size_t row = 1; row < rows; row++)
        if (!isnan(seconds[row] - seconds[row - 1]))
            steps[count++] = seconds[row] - seconds[row - 1];
    qsort(steps, count, sizeof *steps, compare_numbers);
    double median = count ? steps[(count - 1) / 2] : NAN;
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

/* Working days skip weekends and holidays. Dates that mostly repeat may have their times
 * elsewhere. */
static void find_faults(Timeline *line, size_t rows)
{
    double usual = median_step(line->seconds, rows), longest = JUMP * usual;
    line->usual_step = usual;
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
    return line->backwards + line->repeats + line->jumps;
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
    else if (line->usual_step == 0)
        notice_note(notices,
                    "%s: most dates in column '%s' have several rows, which windows take for steps "
                    "in time; if they are several series, give each columns of its own",
                    source->path, column);
}

/* Reads the dates into the `lines`, and returns their column, or the width if there is none. */
static size_t read_dates(MemoryPool *pool, TableReader *table, Timeline lines[TIMELINES])
{
    size_t none = table->layout->width, column = none;
    table->width = none;
    for (uint32_t row = 0; row < table->source->rows; row++) {
        MemoryPool scratch = {0};
        Error ignored; /* the file has just been read whole */
        bool ok = table_reader_read(table, row, &scratch, &ignored);
        if (ok && row == 0)
            column = find_dates(pool, table, lines);
        ok = ok && column != none;
        for (size_t i = 0; ok && i < TIMELINES; i++)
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
    Timeline lines[TIMELINES] = {{.order = DATE_DAY_FIRST}, {.order = DATE_MONTH_FIRST}};
    for (size_t i = 0; i < COUNT_OF(short_formats); i++)
        lines[ORDERS + i].format = short_formats[i];
    size_t column = read_dates(&pool, &table, lines);
    table_reader_close(&table);
    const Timeline *likeliest = NULL;
    for (size_t i = 0; column < table.layout->width && i < TIMELINES; i++) {
        if (!lines[i].seconds)
            continue;
        find_faults(&lines[i], source->rows);
        if (!likeliest || count_faults(&lines[i]) < count_faults(likeliest))
            likeliest = &lines[i];
    }
    if (likeliest)
        warn(source, table_reader_heading(&table, &pool, column), likeliest, notices);
    pool_free(&pool);
}
