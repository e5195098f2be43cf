/* CSV and TSV files, as spreadsheets, pandas and Kaggle save them: the layout, then the rows.
 * Failures are STATUS_DATA. Where there is a `path`, messages begin with it. */
#pragma once

#include "formats/csv/sniff.h"
#include "formats/stream.h"

enum { CSV_MAX_LINE_BYTES = 32 << 20 };

/* Text, though a cell may hold a stray control character. */
bool csv_recognise(Bytes head);

/* Sniffs the start of a stream of text, and consumes none of it. */
bool csv_read_layout(MemoryPool *pool, Stream *text, const char *path, CsvOptions options,
                     CsvLayout *layout, Error *error);

typedef struct CsvRow {
    Bytes text;  /* valid until the stream's next use; null after the last row */
    size_t line; /* on which it begins, from 1 */
    /* The rows of empty cells that were passed over just before it, and the line of the first. */
    size_t empty_rows, first_empty;
} CsvRow;

/* Whether the line is neither blank, nor a comment, nor the header again. */
bool csv_is_data(const CsvLayout *layout, Bytes line);

/* The next row of data from a stream that is past the layout's preamble. It passes over blank
 * lines, comments, and the header again where files were joined. `*lines` counts the lines
 * consumed. */
bool csv_read_row(Stream *text, const char *path, const CsvLayout *layout, size_t *lines,
                  CsvRow *row, Error *error);

/* Refuses a row with too few or too many cells. */
bool csv_check_width(const CsvLayout *layout, Bytes row, MemoryPool *scratch, Error *error);
