/* The directory of a zip archive, with zip64. stream.h reads the members. */
#pragma once

#include "formats/stream.h"

typedef struct ZipEntry {
    const char *name;
    unsigned method;
    bool encrypted;
    Member member; /* its offset is that of the local header */
} ZipEntry;

typedef struct Zip {
    ZipEntry *entries;
    size_t count;
} Zip;

bool zip_list(MemoryPool *pool, const char *path, Zip *zip, Error *error);

/* Where an entry's data lies. */
bool zip_locate(const char *path, const ZipEntry *entry, Member *member, Error *error);
