/* The files that some rows of a source came from, for a stream that keeps no list of them. */
#pragma once

#include "data/sources/feed.h"

/* One path for each of `rows`, or with null for each of the first `count` rows. That of a row that
 * cannot be read is "". Null if the feed's samples are not a file each. */
const char **row_files(MemoryPool *pool, const PortFeed *feed, const uint32_t *rows, size_t count);
