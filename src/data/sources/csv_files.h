/* The columns of a table that name files. */
#pragma once

#include "data/sources/source.h"
#include "features/columns.h"
#include "formats/csv/sniff.h"

/* How a message says where a table's images are. */
#define CSV_FOLDER_HINT "name their folder with {path: ..., columns: ..., folder: FOLDER}"

/* Where paths start for the feeds that state no folder. */
const char *csv_find_image_folder(const DataSource *source, const CsvLayout *layout);

/* The image that a cell names for `feed`, given that default folder. */
const char *csv_image_path(MemoryPool *pool, const PortFeed *feed, const char *folder, Bytes cell);

/* A SourceFormat's name_rows, for a table whose feeds have `chosen` their columns. */
bool csv_list_row_names(const DataSource *source, const CsvLayout *layout, const ColumnList *chosen,
                        MemoryPool *pool, RowNames **lists, size_t *count, Error *error);
