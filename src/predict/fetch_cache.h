/* A folder of layers' outputs, each in a file that is named for its key:
 *
 *     rows * width floats, then a checksum of them that was seeded with the key
 *
 * An entry appears whole or not at all, is never changed, and stays readable once it is open, so
 * any number of processes may share a folder without a lock. The time that it was last used is its
 * modification time. Failing to keep an entry is a warning, since no result depends on it.
 */
#pragma once

#include "base/os/atomic_file.h"
#include "kernels/kernels.h"

typedef struct FetchCache {
    MemoryPool *pool;
    const char *folder; /* it exists */
    size_t limit;       /* on the bytes of all entries */
    Notices *notices;
} FetchCache;

/* One layer's output for every sample. The caller sets the first group of members. */
typedef struct FetchEntry {
    const char *layer; /* for messages */
    uint64_t key;
    size_t rows, width;

    const char *path;
    bool found;
    int descriptor;  /* if it was found */
    AtomicFile file; /* if it is being written */
    uint64_t checksum;
} FetchEntry;

/* Whether the cache has the entry and it is sound. If so, fetch_cache_read gives its rows in turn.
 */
bool fetch_cache_find(const FetchCache *cache, FetchEntry *entry);
bool fetch_cache_read(FetchEntry *entry, float *values, size_t rows, Error *error);

/* Starts an entry that was not found, if it fits the limit beside `*reserved` bytes, and adds its
 * own to those. The other two do nothing for an entry that is not being written. */
void fetch_cache_begin(const FetchCache *cache, FetchEntry *entry, size_t *reserved);
void fetch_cache_append(const FetchCache *cache, FetchEntry *entry, Matrix rows);
void fetch_cache_commit(const FetchCache *cache, FetchEntry *entry);

/* Drops an entry that was not committed. Accepts a zeroed one. */
void fetch_cache_close_entry(FetchEntry *entry);

/* Removes the entries that were used longest ago until the rest fit the limit, and what killed
 * processes left unfinished. It touches no other file. */
void fetch_cache_trim(const FetchCache *cache);
