/* The columns of a table that an input or a target is made from. */
#pragma once

#include "features/decoding.h"

typedef struct SourceColumns {
    const ColumnSpan *items;
    size_t count;
} SourceColumns;

/* None unless the port's samples are rows of a table or of a two-dimensional array. A column
 * without a name goes by its index. */
SourceColumns source_columns(MemoryPool *pool, const Decoding *decoding, const Port *port);
