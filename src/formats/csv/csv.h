/* The parts of the reader of CSV and TSV. */
#pragma once

#include "data/sources/columns.h"
#include "data/sources/source.h"

typedef struct Dialect {
    char newline;        /* '\n', or '\r' in a file that has no other */
    char delimiter;      /* a space stands for any run of blanks */
    char decimal;        /* 0 while it is not known */
    bool trusts_decimal; /* enough to take the other mark for a separator of thousands */
} Dialect;

/* csv_lex.c */

/* Takes the first line off `text`, without its newline; one within quotes belongs to its cell.
 * False if `text` has no complete line. */
bool csv_line(const Dialect *dialect, Bytes *text, Bytes *line);

/* Whether it has nothing but delimiters, blanks and quotes. */
bool csv_is_blank(const Dialect *dialect, Bytes line);

/* The cells of a line, one after another. `at` is null after the last. */
typedef struct Cells {
    const char *at, *end;
    char delimiter;
} Cells;

Cells csv_cells(const Dialect *dialect, Bytes line);

/* Without blanks or quotes around it. It points into the line, or if quotes were doubled into
 * `pool`. */
Bytes csv_cell(Cells *cells, MemoryPool *pool);

/* Passes over `count` cells, or all; returns how many there were. */
size_t csv_skip(Cells *cells, size_t count, MemoryPool *pool);

/* csv_number.c */

/* Reads up to `count` cells while they are plainly spelt, as -1.5e3 is; returns how many. */
size_t csv_plain_cells(Cells *cells, char decimal, float *out, size_t count);

typedef enum Spelling { SPELLS_TEXT, SPELLS_NUMBER, SPELLS_AMBIGUOUS } Spelling;

/* Any cell: also 1.234,5 and 1 234.5 and TRUE. Sets *mark to the decimal mark that it proves, or 0.
 */
Spelling csv_number(const Dialect *dialect, Bytes cell, double *number, char *mark);

/* The number in a text with no dialect, or NaN. */
double csv_plain_number(Bytes text);

/* csv_sniff.c */

typedef enum CellKind { CELL_EMPTY, CELL_TEXT, CELL_NUMBER, CELL_IMAGE } CellKind;

typedef struct Layout {
    Dialect dialect;
    size_t preamble, preamble_lines; /* the bytes and lines before the first row of data */
    Bytes header;                    /* its line, or none */
    size_t width, min_width;         /* a row may lack the last columns if they are mostly empty */
    const char **names;              /* of the columns; null without a header */
    CellKind *kinds;                 /* what each column mostly holds */
    Bytes *examples;                 /* a cell of that kind */
} Layout;

/* Works out a table's layout from its start, except for what `options` say. A failure does not name
 * the file. */
bool csv_sniff(MemoryPool *pool, Bytes start, bool is_whole, const SourceSpec *options,
               Layout *layout, Error *error);

/* csv_choose.c */

/* Sets the columns of each feed, by its options or by default, and says what the feed holds. */
bool csv_choose(Source *source, const Layout *layout, Columns *chosen, Error *error);
