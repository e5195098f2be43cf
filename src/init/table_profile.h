/* What each column of a table holds. What could stop training, such as a word among numbers, is
 * looked for in every row. What only guides a guess is taken from a sample of bounded size. */
#pragma once

#include "base/text/name_table.h"
#include "features/columns.h"
#include "formats/csv/sniff.h"
#include "init/cell_pattern.h"
#include "init/target.h"
#include "init/texts.h"

enum { MAX_STRAY_WORDS = 4 };

typedef struct ColumnProfile {
    bool shares_name;
    size_t gaps, numbers, dates, words; /* the cells of each kind, in all rows */
    size_t empty;                       /* of the gaps */
    size_t packed_dates;                /* the numbers that are dates such as 20240309 */
    size_t unclear;                     /* the words that are numbers such as 1,234 */
    double least, greatest;
    bool has_fractions;
    bool has_padding;                             /* a number such as 01234 */
    CellPattern pattern;                          /* its cells count as none of those kinds */
    const char *first_words[MAX_STRAY_WORDS + 1]; /* all different */
    size_t first_word_count;
    const char *truths[2]; /* how false and true are first spelt, if in words */
    bool has_day_first, has_month_first, has_unclear_date;

    bool is_target; /* set before the rows are read */
    TargetValues target;

    /* The sample. Equal cells have the same code, and codes follow the order of numbers. */
    double *values;           /* NaN unless the cell is a number */
    uint32_t *codes;          /* 0 for a gap */
    size_t present, distinct; /* cells that are no gaps, and their codes */
    bool has_outliers;
    TextSurvey text;
} ColumnProfile;

typedef struct TableProfile {
    const char *path;
    CsvLayout layout;
    ColumnProfile *columns;
    NameTable by_name;
    bool header_is_stated;
    char stated_decimal; /* or 0 */
    ColumnList targets;
    size_t rows, sampled;
    size_t unlabelled; /* rows with a gap in some target */
} TableProfile;

/* Finds the layout. Whether or not that works, table_profile_free must follow. */
bool table_profile_open(MemoryPool *pool, const char *path, CsvOptions options, TableProfile *table,
                        Error *error);

bool table_profile_read(MemoryPool *pool, TableProfile *table, Error *error);

/* The column's name, or "" if it has none. */
const char *table_column_name(const TableProfile *table, size_t column);

/* What the option `columns` calls it: its name if that is safe, or else its index. */
const char *table_column_key(Draft *draft, const TableProfile *table, size_t column);

/* Writes the options of a source that training could not find for itself. */
void table_write_dialect(Draft *draft, const TableProfile *table, const char *indent);

/* Where `other` has the table's column, by name or failing names by position; or NAME_ABSENT. */
size_t table_find_counterpart(const TableProfile *table, size_t column, const TableProfile *other);

/* Accepts a zeroed one. */
void table_profile_free(TableProfile *table);
