/* Finds a number by its name, by a hash. Unlike a NameIndex, it may be searched as it grows. */
#pragma once

#include "base/text/name_index.h"

/* Zero is an empty one. */
typedef struct NameTable {
    IndexedName *slots; /* a free one has no name */
    size_t count, slot_count;
} NameTable;

/* Adds the name, which is borrowed, unless it is there already. Returns the value that it has. */
size_t name_table_add(MemoryPool *pool, NameTable *table, const char *name, size_t value);

/* NAME_ABSENT if it has none. */
size_t name_table_find(const NameTable *table, const char *name);
