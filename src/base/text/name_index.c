#include "base/text/name_index.h"

#include <stdlib.h>

#include "base/text/text.h"

void name_index_add(MemoryPool *pool, NameIndex *index, const char *name, size_t value)
{
    POOL_PUSH(pool, index->items, index->count, (IndexedName){.name = name, .value = value});
}

static int by_name_then_value(const void *left, const void *right)
{
    const IndexedName *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->value > b->value) - (a->value < b->value);
}

void name_index_sort(NameIndex *index)
{
    if (index->count)
        qsort(index->items, index->count, sizeof *index->items, by_name_then_value);
}

/* Not bsearch, which may return any of several equal names. */
size_t name_index_find(const NameIndex *index, const char *name)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < index->count && text_equal(index->items[low].name, name);
    return found ? index->items[low].value : NAME_ABSENT;
}
