/* What the sources of IDX, npy and npz share: one array, whose first axis counts the rows. */
#pragma once

#include "data/sources/source.h"
#include "formats/array/header.h"

/* Ends a format's `open`, once it has read the header. `member` is null if the array is the whole
 * file, and otherwise lives as long as the source. */
bool array_open(DataSource *source, const ArchiveMember *member, const ArrayHeader *header,
                Error *error);

/* The rest of such a SourceFormat. */
bool array_next(const DataSource *source, SourceCursor *cursor, RawRecord *record, Error *error);
bool array_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                MemoryPool *scratch, RawValue *values, Error *error);
bool array_load(const DataSource *source, Column *column, Error *error);
