/* What a table's first lines say about it: the delimiter, the decimal mark, and which of them are a
 * title, the header and the data. Nothing below the header is ever passed over on a guess. */
#pragma once

#include "formats/csv/lex.h"

enum { CSV_MAX_COLUMNS = 1 << 20 };

typedef enum CsvHeaderOption { CSV_HEADER_AUTO, CSV_HEADER_YES, CSV_HEADER_NO } CsvHeaderOption;

/* What the user has stated. Zero leaves all of it to be found. */
typedef struct CsvOptions {
    char delimiter, decimal;
    CsvHeaderOption header;
} CsvOptions;

/* CSV_IMAGE is the name of a PNG or JPEG file. */
typedef enum CsvCellKind { CSV_EMPTY, CSV_TEXT, CSV_NUMBER, CSV_IMAGE } CsvCellKind;

/* What it means that the header has one cell fewer than the rows. */
typedef enum CsvShortHeader {
    CSV_HEADER_FITS,
    CSV_ROW_NAMES,    /* the first column has no name, as R's write.table leaves it */
    CSV_LAST_UNNAMED, /* the first column cannot be the names of rows */
} CsvShortHeader;

/* Which decimal marks some numbers prove. */
typedef struct CsvMarks {
    bool point, comma;
} CsvMarks;

typedef struct CsvLayout {
    CsvDialect dialect;
    size_t preamble, preamble_lines; /* the bytes and lines before the first row of data */
    Bytes header;                    /* its line, or none */
    size_t width, min_width;         /* a row may lack the last columns if they are mostly empty */
    const char **names;              /* of the columns; null without a header */
    CsvCellKind *kinds;              /* what each column mostly holds */
    CsvMarks *marks;                 /* of each column */
    Bytes *examples;                 /* of each column of images or text: one of its cells */

    /* The guesses that people should hear of. Lines count from 1, and 0 is none. */
    CsvShortHeader short_header;
    size_t doubtful_header; /* its line, if it could also be data */
    size_t doubtful_title;  /* a line that was passed over as a title, but could be data */
} CsvLayout;

/* `start` is the start of a table in UTF-8, or if `is_whole` all of it. The layout is in `pool`. A
 * failure is STATUS_DATA and does not name the file. */
bool csv_sniff(MemoryPool *pool, Bytes start, bool is_whole, CsvOptions options, CsvLayout *layout,
               Error *error);
