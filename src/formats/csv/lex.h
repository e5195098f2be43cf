/* Lines and cells of CSV and TSV, as RFC 4180 has them. A quote is special only at the start of a
 * cell. Any thread may use these. */
#pragma once

#include "formats/text/cell.h"

typedef struct CsvDialect {
    char newline;   /* '\n', or '\r' in a file that has no other */
    char delimiter; /* a space stands for any run of spaces and tabs */
    DecimalMark decimal;
} CsvDialect;

/* Takes the first line off `text`, without its newline; one within quotes belongs to its cell.
 * False if `text` has no complete line. */
bool csv_line(const CsvDialect *dialect, Bytes *text, Bytes *line);

/* Whether it has nothing but delimiters, blanks and quotes. */
bool csv_is_blank(const CsvDialect *dialect, Bytes line);

/* The cells of a line, one after another. `at` is null after the last. */
typedef struct CsvCells {
    const char *at, *end;
    char delimiter;
} CsvCells;

CsvCells csv_cells(const CsvDialect *dialect, Bytes line);

/* Without the blanks around it. */
Bytes csv_trim(Bytes cell);

/* The next cell, without blanks or quotes around it; an empty one after the last. It points into
 * the line, or if quotes were doubled into `pool`. */
Bytes csv_cell(CsvCells *cells, MemoryPool *pool);

/* The same with its blanks, unless those are what separates the cells. */
Bytes csv_cell_verbatim(CsvCells *cells, MemoryPool *pool);

/* Passes over `count` cells, or all; returns how many there were. */
size_t csv_skip(CsvCells *cells, size_t count, MemoryPool *pool);

/* Reads up to `count` cells while they are plainly spelt numbers, as -1.5e3 is; returns how many.
 * It gives the same floats as cell_parse_number, much faster. */
size_t csv_plain_cells(CsvCells *cells, char decimal, float *out, size_t count);
