/* Notices that a file which is read more than once has been replaced, rewritten or removed. Its
 * rows would otherwise be read by a layout, and counted under a hash, that no longer hold. */
#pragma once

#include "data/sources/source.h"

typedef struct WatchedFile {
    const char *path;
    uint64_t stamp;
} WatchedFile;

/* Zero watches nothing. */
typedef struct FileWatch {
    WatchedFile *files;
    size_t count;
} FileWatch;

/* Adds the files that hold the source's records, as they are now. */
void watch_add(MemoryPool *pool, FileWatch *watch, const DataSource *source);

/* Leaves `error` as it is unless a file has changed, which is STATUS_DATA. */
bool watch_check(const FileWatch *watch, Error *error);

/* Images are too many to check together, so each is checked when it is decoded. The first function
 * sets the `image_stamps` of the source's feeds, and the second accepts a feed without them. */
bool watch_images(DataSource *source, size_t column_count, Error *error);
bool watch_check_image(const PortFeed *feed, size_t row, RawValue path, Error *error);
