/* A folder of layers' outputs, each in a file that is named for its key:
 *
 *     rows * width floats, then a checksum of them that was seeded with the key
 *
 * An entry appears whole or not at all, is never changed, and stays readable once it is open, so
 * any number of processes may share a folder without a lock. The time that it was last used is its
 * modification time. Failing to keep an entry is a warning, since no result depends on it.
 */
#pragma once

#include "base/atomic_file.h"
#include "kernels/kernels.h"

typedef struct Cache {
    MemoryPool *pool;
    const char *folder; /* it exists */
    size_t limit;       /* on the bytes of all entries */
    Notices *notices;
} Cache;

/* One layer's output for every sample. The caller sets the first group of members. */
typedef struct Entry {
    const char *layer; /* for messages */
    uint64_t key;
    size_t rows, width;

    const char *path;
    bool found;
    int descriptor;  /* if it was found */
    AtomicFile file; /* if it is being written */
    uint64_t checksum;
} Entry;

/* Whether the cache has the entry and it is sound. If so, entry_read gives its rows in turn. */
bool cache_find(const Cache *cache, Entry *entry);
bool entry_read(Entry *entry, float *values, size_t rows, Error *error);

/* Starts an entry that was not found, if it fits the limit beside `*reserved` bytes, and adds its
 * own to those. The other two do nothing for an entry that is not being written. */
void cache_begin(const Cache *cache, Entry *entry, size_t *reserved);
void cache_append(const Cache *cache, Entry *entry, Matrix rows);
void cache_commit(const Cache *cache, Entry *entry);

/* Drops an entry that was not committed. Accepts a zeroed one. */
void entry_close(Entry *entry);

/* Removes the entries that were used longest ago until the rest fit the limit, and what killed
 * processes left unfinished. It touches no other file. */
void cache_trim(const Cache *cache);
