/* The columns of a table that an input or a target is made from. */
#pragma once

#include "features/decoding.h"

typedef struct SourceColumn {
    const char *name;    /* from the header, or else its index */
    size_t first, count; /* the elements of the port that it gives */
} SourceColumn;

typedef struct SourceColumns {
    SourceColumn *items;
    size_t count;
} SourceColumns;

/* None unless the port's samples are rows of a table or of a two-dimensional array. */
SourceColumns source_columns(MemoryPool *pool, const Decoding *decoding, const Port *port);
