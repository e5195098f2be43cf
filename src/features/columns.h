/* The `columns` option: names, indices and ranges of either. */
#pragma once

#include "spec/field.h"

enum { COLUMNS_MAX = 1 << 20 }; /* that can be chosen */

typedef struct ColumnList {
    size_t *indices;
    size_t count;
} ColumnList;

/* Finds `written` among `width` columns, whose `names` may be null. A failure is STATUS_DATA and
 * does not name the file. */
bool columns_choose(MemoryPool *pool, const List *written, const char *const *names, size_t width,
                    ColumnList *chosen, Error *error);

/* The same for `count` names alone: sets the position of each. It allocates only to explain a
 * failure, or to compare very long names. */
bool columns_find(const char *const *wanted, size_t count, const char *const *names, size_t width,
                  size_t *positions, Error *error);

/* Whether `written` has items, and each is one of the `names`. */
bool columns_are_named(const List *written, const char *const *names, size_t width);

/* Whether it is ranges of indices, as the columns of a table without names are recorded. */
bool columns_are_positions(const List *written);
