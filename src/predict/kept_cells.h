/* Columns of the tables behind a dataset, as text. The tables are read a second time, in step with
 * the samples, so only one row of each is held. */
#pragma once

#include "data/data.h"
#include "formats/bytes.h"

/* Zero is one with no columns. */
typedef struct KeptCells {
    const char **names;
    Bytes *cells; /* of the latest row */
    size_t count;

    struct TableReader *tables;
    size_t table_count;
    struct KeptColumn *columns;
    MemoryPool scratch;
} KeptCells;

/* Each of `lists` is one column's name, or else names, indices and ranges with commas between.
 * Every one is looked for in the tables in turn. */
bool kept_cells_open(MemoryPool *pool, const Dataset *data, const char *const *lists, size_t count,
                     KeptCells *kept, Error *error);

/* Sets `cells` for the sample with this id, which must be above the one before. */
bool kept_cells_read(KeptCells *kept, uint32_t id, Error *error);

void kept_cells_close(KeptCells *kept);
