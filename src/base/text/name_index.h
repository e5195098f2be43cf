/* Finds a number by its name, among many. Add every name, sort once, and then any thread may
 * search. */
#pragma once

#include "base/memory.h"

#define NAME_ABSENT SIZE_MAX

typedef struct IndexedName {
    const char *name; /* borrowed */
    size_t value;
} IndexedName;

/* Zero is an empty one. */
typedef struct NameIndex {
    IndexedName *items;
    size_t count;
} NameIndex;

void name_index_add(MemoryPool *pool, NameIndex *index, const char *name, size_t value);
void name_index_sort(NameIndex *index);

/* The least value that was added under `name`, or NAME_ABSENT. */
size_t name_index_find(const NameIndex *index, const char *name);
