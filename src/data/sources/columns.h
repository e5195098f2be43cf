/* The `columns` option: names, indices and ranges of either. */
#pragma once

#include "spec/field.h"

enum { MAX_COLUMNS = 1 << 20 };

typedef struct Columns {
    size_t *indices;
    size_t count;
} Columns;

/* Finds `written` among `width` columns, whose `names` may be null. A failure is STATUS_DATA and
 * does not name the file. */
bool columns_choose(MemoryPool *pool, const List *written, const char *const *names, size_t width,
                    Columns *chosen, Error *error);
