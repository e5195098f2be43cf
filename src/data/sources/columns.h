/* The `columns` option: names, indices and ranges of either. */
#pragma once

#include "spec/field.h"

typedef struct ColumnList {
    size_t *indices;
    size_t count;
} ColumnList;

/* Finds `written` among `width` columns, whose `names` may be null. A failure is STATUS_DATA and
 * does not name the file. */
bool columns_choose(MemoryPool *pool, const List *written, const char *const *names, size_t width,
                    ColumnList *chosen, Error *error);
