/* What IDX, npy and npz share: a header, then one array whose first axis counts the rows. */
#pragma once

#include "data/sources/source.h"

typedef struct Array {
    const char *path;
    const Member *member; /* null if the array is the whole file */
    size_t header_size;
    Element element;
    size_t rank, dims[MAX_RANK + 1];
    bool column_major;
} Array;

/* Of the header and the data, saturating. */
size_t array_file_size(const Array *array);

/* Ends a format's `open`, once it has read the header. */
bool array_open(Source *source, const Array *array, Error *error);

/* The rest of such a Format. */
bool array_next(const Source *source, Cursor *cursor, RawRecord *record, Error *error);
bool array_pick(const Source *source, const RawRecord *record, const bool *wanted,
                MemoryPool *scratch, Value *values, Error *error);
bool array_load(const Source *source, Column *column, Error *error);
