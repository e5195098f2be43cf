/* Finds a number by its name, by a hash. Any thread may search while none adds. */
#pragma once

#include "base/memory.h"

#define NAME_ABSENT SIZE_MAX

/* Zero is an empty one. */
typedef struct NameTable {
    struct NameSlot *slots;
    size_t count, slot_count;
} NameTable;

/* Adds the name, which is borrowed, unless it is there already. Returns the value that it has. */
size_t name_table_add(MemoryPool *pool, NameTable *table, const char *name, size_t value);

/* NAME_ABSENT if it has none. */
size_t name_table_find(const NameTable *table, const char *name);
