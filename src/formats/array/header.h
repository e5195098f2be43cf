/* What IDX and npy share: a header, and then one array. */
#pragma once

#include "base/shape.h"
#include "formats/element.h"

enum { ARRAY_MAX_RANK = MAX_RANK + 1 }; /* the first axis counts the samples */

typedef struct ArrayHeader {
    size_t size; /* of the header itself, in bytes */
    Element element;
    size_t rank, dims[ARRAY_MAX_RANK];
    bool column_major;
} ArrayHeader;

/* Of the header and the array, saturating. */
static inline size_t array_file_size(const ArrayHeader *header)
{
    size_t size = header->element.size;
    for (size_t i = 0; i < header->rank; i++)
        size = size_mul(size, header->dims[i]);
    return size_add(size, header->size);
}
