#include "init/table_profile.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/text/unicode.h"
#include "formats/csv/csv.h"
#include "formats/text/date.h"
#include "formats/text/encoding.h"

enum {
    MOST_SAMPLED_ROWS = 20000,
    LEAST_SAMPLED_ROWS = 100,
    MOST_SAMPLED_CELLS = 2000000,
    LONGEST_KEY = 120, /* in bytes; YAML allows 1,024 characters, escapes included */
    FIRST_PACKED_DATE = 19000101,
    LAST_PACKED_DATE = 21001231,
};

/* Each row so far is as likely as any other to be among `rows`. */
typedef struct RowReservoir {
    Text *rows;
    size_t capacity;
    Random random;
} RowReservoir;

typedef struct SampledCell {
    Bytes text;
    double value;
    size_t row;
} SampledCell;

bool table_profile_open(MemoryPool *pool, const char *path, CsvOptions options, TableProfile *table,
                        Error *error)
{
    *table = (TableProfile){.path = path,
                            .header_is_stated = options.header == CSV_HEADER_YES,
                            .stated_decimal = options.decimal};
    Stream *text = stream_open_text(path, error);
    if (!text)
        return false;
    bool ok = csv_read_layout(pool, text, path, options, &table->layout, error);
    stream_close(text);
    if (!ok)
        return false;
    table->columns = pool_alloc(pool, table->layout.width, sizeof *table->columns);
    for (size_t i = 0; table->layout.names && i < table->layout.width; i++) {
        size_t first = name_table_add(pool, &table->by_name, table->layout.names[i], i);
        if (first != i)
            table->columns[first].shares_name = table->columns[i].shares_name = true;
    }
    return true;
}

const char *table_column_name(const TableProfile *table, size_t column)
{
    return table->layout.names ? table->layout.names[column] : "";
}

const char *table_column_key(Draft *draft, const TableProfile *table, size_t column)
{
    const char *name = table_column_name(table, column);
    if (*name && strlen(name) <= LONGEST_KEY && !table->columns[column].shares_name)
        return draft_quote(draft, name);
    /* A name is tried before an index, so zeros lead one that is also a name. */
    const char *index = pool_printf(draft->pool, "%zu", column);
    while (name_table_find(&table->by_name, index) != NAME_ABSENT)
        index = pool_printf(draft->pool, "0%s", index);
    return *index == '0' && index[1] ? draft_quote(draft, index) : index;
}

void table_write_dialect(Draft *draft, const TableProfile *table, const char *indent)
{
    if (table->layout.doubtful_header || table->header_is_stated)
        draft_line(draft, "the first row could also be data", "%sheader: true", indent);
    if (table->stated_decimal)
        draft_line(draft, "so the other mark is taken to group thousands", "%sdecimal: \"%c\"",
                   indent, table->stated_decimal);
}

size_t table_find_counterpart(const TableProfile *table, size_t column, const TableProfile *other)
{
    const CsvLayout *layout = &other->layout;
    if (!table->layout.names || !layout->names)
        return layout->width == table->layout.width ? column : NAME_ABSENT;
    const char *name = table->layout.names[column];
    size_t index = name_table_find(&other->by_name, name);
    for (size_t i = 0; index == NAME_ABSENT && i < layout->width; i++)
        if (unicode_compare_caseless(layout->names[i], name) == 0)
            index = i;
    return index;
}

void table_profile_free(TableProfile *table)
{
    for (size_t i = 0; table->columns && i < table->layout.width; i++)
        target_values_free(&table->columns[i].target);
}

static void add_number(ColumnProfile *column, double number)
{
    column->least = column->numbers ? fmin(column->least, number) : number;
    column->greatest = column->numbers ? fmax(column->greatest, number) : number;
    column->has_fractions |= number != floor(number);
    column->numbers++;
    if (column->is_target)
        target_values_add_number(&column->target, number);
}

static bool add_if_date(ColumnProfile *column, const char *text)
{
    ParsedDate date = date_parse(text, DATE_ORDER_UNKNOWN);
    column->dates += date.spelling != DATE_NONE;
    column->has_unclear_date |= date.spelling == DATE_AMBIGUOUS;
    column->has_day_first |= date.proven_order == DATE_DAY_FIRST;
    column->has_month_first |= date.proven_order == DATE_MONTH_FIRST;
    return date.spelling != DATE_NONE;
}

/* Dates are slow to look for, so a column of many words is no longer searched. */
static void add_text(MemoryPool *pool, ColumnProfile *column, const char *text, DecimalMark decimal)
{
    if (column->is_target)
        target_values_add_word(&column->target, text);
    bool may_have_pattern = column->pattern.count || !(column->numbers + column->dates);
    if (may_have_pattern && cell_pattern_offer(pool, &column->pattern, text, decimal))
        return;
    bool is_known = column->first_word_count > MAX_STRAY_WORDS;
    for (size_t i = 0; !is_known && i < column->first_word_count; i++)
        is_known = text_equal(column->first_words[i], text);
    if (!is_known && add_if_date(column, text))
        return;
    column->words++;
    if (!is_known)
        column->first_words[column->first_word_count++] = pool_text(pool, text);
}

static bool is_packed_date(double number, Bytes cell, MemoryPool *scratch)
{
    if (number < FIRST_PACKED_DATE || number > LAST_PACKED_DATE)
        return false;
    return date_parse(encoding_to_utf8(scratch, cell), DATE_ORDER_UNKNOWN).spelling != DATE_NONE;
}

/* Long rows of digits are codes, which may differ though their doubles do not. */
static CellNumber parse_cell(const TableProfile *table, Bytes cell, const char *unit)
{
    enum { EXACT_DIGITS = 15 };
    const unsigned char *text = cell.data;
    size_t digits = 0;
    while (digits < cell.size && isdigit(text[digits]))
        digits++;
    if (digits == cell.size && digits > EXACT_DIGITS)
        return (CellNumber){.spelling = SPELLS_TEXT, .value = NAN};
    return cell_parse_amount(cell, unit, table->layout.dialect.decimal);
}

static void note_spelling(MemoryPool *pool, ColumnProfile *column, Bytes cell, double number)
{
    const unsigned char *text = cell.data;
    column->has_padding |= cell.size > 1 && text[0] == '0' && isdigit(text[1]);
    if (isalpha(text[0]) && !column->truths[number != 0])
        column->truths[number != 0] = encoding_to_utf8(pool, cell);
}

static void add_row(MemoryPool *pool, TableProfile *table, Bytes row, MemoryPool *scratch)
{
    const CsvDialect *dialect = &table->layout.dialect;
    CsvCells cells = csv_cells(dialect, row);
    bool is_unlabelled = false;
    for (size_t i = 0; i < table->layout.width; i++) {
        ColumnProfile *column = &table->columns[i];
        Bytes cell = csv_cell(&cells, scratch);
        Bytes text = {cell.data, strnlen(cell.data, cell.size)}; /* as training reads a name */
        if (cell_is_missing(text)) {
            column->gaps++;
            column->empty += !text.size;
            is_unlabelled |= column->is_target;
            continue;
        }
        CellNumber number = parse_cell(table, cell, NULL);
        if (isfinite((float)number.value)) {
            add_number(column, number.value);
            note_spelling(pool, column, cell, number.value);
            column->packed_dates += is_packed_date(number.value, cell, scratch);
            continue;
        }
        column->unclear += number.spelling == SPELLS_AMBIGUOUS;
        add_text(pool, column, encoding_to_utf8(scratch, cell), dialect->decimal);
    }
    table->rows++;
    table->unlabelled += is_unlabelled;
}

/* `seen` rows came before this one. */
static void offer_row(RowReservoir *reservoir, size_t seen, Bytes row)
{
    size_t slot = seen < reservoir->capacity ? seen : random_below(&reservoir->random, seen + 1);
    if (slot >= reservoir->capacity)
        return;
    text_free(&reservoir->rows[slot]);
    text_write(&reservoir->rows[slot], row.data, row.size);
}

static bool read_rows(MemoryPool *pool, TableProfile *table, Stream *text, RowReservoir *reservoir,
                      Error *error)
{
    const CsvLayout *layout = &table->layout;
    if (!stream_skip(text, layout->preamble, error))
        return false;
    for (size_t lines = layout->preamble_lines;;) {
        CsvRow row;
        if (!csv_read_row(text, table->path, layout, &lines, &row, error))
            return false;
        if (!row.text.data)
            return true;
        MemoryPool scratch = {0};
        bool fits = csv_check_width(layout, row.text, &scratch, error);
        if (fits) {
            offer_row(reservoir, table->rows, row.text);
            add_row(pool, table, row.text, &scratch);
        }
        pool_free(&scratch);
        if (!fits) {
            error_prepend(error, "%s: row %zu: ", table->path, row.line);
            return false;
        }
    }
}

/* Numbers by their values, and then words. */
static int compare_cells(const void *left, const void *right)
{
    const SampledCell *a = left, *b = right;
    if (isnan(a->value) != isnan(b->value))
        return isnan(a->value) ? 1 : -1;
    if (!isnan(a->value))
        return (a->value > b->value) - (a->value < b->value);
    if (a->text.size != b->text.size)
        return a->text.size < b->text.size ? -1 : 1;
    return memcmp(a->text.data, b->text.data, a->text.size);
}

/* Whether a few far numbers set the deviation, so that standardising would squeeze the others. */
static bool has_outliers(const SampledCell *sorted, size_t count)
{
    enum { QUARTILE_RANGES = 3 }; /* a normal distribution's deviation is 0.74 of one */
    while (count && isnan(sorted[count - 1].value))
        count--;
    if (!count)
        return false;
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += sorted[i].value / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(sorted[i].value - mean, 2) / (double)count;
    double range = sorted[3 * count / 4].value - sorted[count / 4].value;
    return sqrt(variance) > QUARTILE_RANGES * range;
}

/* Takes the next cell from each of the sample's `rows`. */
static void sample_column(MemoryPool *pool, const TableProfile *table, CsvCells *rows,
                          ColumnProfile *column)
{
    MemoryPool scratch = {0};
    SampledCell *cells = pool_alloc(&scratch, table->sampled, sizeof *cells);
    column->values = pool_alloc(pool, table->sampled, sizeof *column->values);
    column->codes = pool_alloc(pool, table->sampled, sizeof *column->codes);
    for (size_t row = 0; row < table->sampled; row++) {
        Bytes text = csv_cell(&rows[row], &scratch);
        double value = parse_cell(table, text, column->pattern.unit).value;
        column->values[row] = value;
        if (cell_is_missing(text))
            continue;
        cells[column->present++] = (SampledCell){.text = text, .value = value, .row = row};
        text_survey_add(&column->text, text);
    }
    qsort(cells, column->present, sizeof *cells, compare_cells);
    for (size_t i = 0; i < column->present; i++) {
        column->distinct += !i || compare_cells(&cells[i - 1], &cells[i]) != 0;
        column->codes[cells[i].row] = (uint32_t)column->distinct;
    }
    column->has_outliers = has_outliers(cells, column->present);
    pool_free(&scratch);
}

static void sample_columns(MemoryPool *pool, TableProfile *table, const RowReservoir *reservoir)
{
    table->sampled = size_min(table->rows, reservoir->capacity);
    CsvCells *rows = pool_alloc(pool, table->sampled, sizeof *rows);
    for (size_t i = 0; i < table->sampled; i++) {
        Bytes row = {.data = reservoir->rows[i].bytes, .size = reservoir->rows[i].length};
        rows[i] = csv_cells(&table->layout.dialect, row);
    }
    for (size_t i = 0; i < table->layout.width; i++)
        sample_column(pool, table, rows, &table->columns[i]);
}

bool table_profile_read(MemoryPool *pool, TableProfile *table, Error *error)
{
    Stream *text = stream_open_text(table->path, error);
    if (!text)
        return false;
    size_t capacity = size_max(MOST_SAMPLED_CELLS / table->layout.width, LEAST_SAMPLED_ROWS);
    RowReservoir reservoir = {.capacity = size_min(capacity, MOST_SAMPLED_ROWS),
                              .random = {.key = random_key(0, "sample")}};
    reservoir.rows = pool_alloc(pool, reservoir.capacity, sizeof *reservoir.rows);
    bool ok = read_rows(pool, table, text, &reservoir, error);
    stream_close(text);
    if (ok)
        sample_columns(pool, table, &reservoir);
    for (size_t i = 0; i < reservoir.capacity; i++)
        text_free(&reservoir.rows[i]);
    return ok;
}
