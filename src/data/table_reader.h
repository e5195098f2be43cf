/* A second reading of a table that a dataset's samples came from, for its cells as text. */
#pragma once

#include "data/sources/source.h"
#include "formats/csv/sniff.h"

typedef struct TableReader {
    const DataSource *source;
    const CsvLayout *layout;
    SourceCursor cursor;
    Bytes *cells; /* of the latest row, as they are written */
    size_t width; /* how many of them to read: none until the caller says */
} TableReader;

/* False if the source is not a table. */
bool table_reader_open(TableReader *table, MemoryPool *pool, const DataSource *source);

/* The column's name, or else its index. */
const char *table_reader_heading(const TableReader *table, MemoryPool *pool, size_t column);

/* Sets `cells` for the sample with this id, which must be above the one before. They last until
 * the next call, or until `scratch` is freed. */
bool table_reader_read(TableReader *table, uint32_t id, MemoryPool *scratch, Error *error);

void table_reader_close(TableReader *table);
