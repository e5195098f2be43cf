/* Which names of two lists stand for the same samples, as 7.jpg and 7_mask.png do. */
#pragma once

#include "base/text/name_table.h"

typedef struct NameList {
    const char **names; /* paths, or cells of a table */
    size_t count;
} NameList;

typedef struct NameMatch {
    size_t *partners; /* for each left name, the index of its right one or NAME_ABSENT */
    size_t count;     /* of the pairs; no name is in two */
    bool by_digits;   /* the names agree only in their numbers */
} NameMatch;

/* Compares the names ever more loosely, and returns the first match that has the most pairs. */
NameMatch names_match(MemoryPool *pool, NameList left, NameList right);
