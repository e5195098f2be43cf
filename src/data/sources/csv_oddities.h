/* Rows that a spreadsheet leaves in a table, and that are no samples: those of empty cells, and a
 * last one of totals. The first whole reading of a table looks for them, and tells the user. */
#pragma once

#include "data/sources/source.h"
#include "formats/csv/csv.h"

/* Start from zero. */
typedef struct CsvOddities {
    size_t empty_rows, first_empty;
    size_t totals;     /* rows that begin as a total does */
    size_t last_total; /* the latest row's line if it is one, or zero */
    bool was_read;
} CsvOddities;

/* For each row that is read, and for the end. It acts only while the source is being opened, when
 * one thread reads it. */
void csv_oddities_watch(CsvOddities *seen, const DataSource *source, const SourceCursor *cursor,
                        const CsvRow *row);
