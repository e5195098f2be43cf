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

/* Whether `written` has items, and each is one of the `names`. */
bool columns_are_named(const List *written, const char *const *names, size_t width);

/* Whether it is ranges of indices, as the columns of a table without names are recorded. */
bool columns_are_positions(const List *written);
