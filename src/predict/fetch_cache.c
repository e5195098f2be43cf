#include "predict/fetch_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"

#define ENTRY_SUFFIX ".cnet-fetch"

enum { KEY_DIGITS = 16, BLOCK_FLOATS = 1 << 16, ABANDONED_SECONDS = 3600 };

static size_t entry_bytes(const FetchEntry *entry)
{
    return size_add(size_mul(size_mul(entry->rows, entry->width), sizeof(float)), sizeof(uint64_t));
}

static void entry_start(const FetchCache *cache, FetchEntry *entry)
{
    entry->path = path_join(cache->pool, cache->folder,
                            short_printf("%s" ENTRY_SUFFIX, hash_digits(entry->key).text).text);
    entry->checksum = entry->key;
}

/* Row by row, so that it does not matter how many come at a time. */
static void add_to_checksum(FetchEntry *entry, const float *values, size_t rows)
{
    for (size_t i = 0; i < rows; i++)
        entry->checksum =
            hash_bytes(values + i * entry->width, entry->width * sizeof *values, entry->checksum);
}

static bool read_fully(int descriptor, void *buffer, size_t size)
{
    return file_get(descriptor, buffer, size) == (ssize_t)size;
}

bool fetch_cache_read(FetchEntry *entry, float *values, size_t rows, Error *error)
{
    if (!read_fully(entry->descriptor, values, rows * entry->width * sizeof *values))
        return fail(error, STATUS_DATA, "%s: became unreadable while it was in use; try again",
                    entry->path);
    return true;
}

/* The file system's own clock ticks too slowly to order calls that follow each other closely. */
static void mark_used(int descriptor)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (futimens(descriptor, (struct timespec[]){now, now}) != 0)
        futimens(descriptor, NULL); /* all that is allowed on another user's file */
}

/* Checks the open file against its checksum, and rewinds it. */
static bool is_sound(FetchEntry *entry)
{
    struct stat status;
    if (fstat(entry->descriptor, &status) != 0 || (size_t)status.st_size != entry_bytes(entry))
        return false;
    size_t most = divide_up(BLOCK_FLOATS, entry->width);
    float *block = memory_new(most * entry->width, sizeof *block);
    bool ok = true;
    for (size_t first = 0; ok && first < entry->rows; first += most) {
        size_t rows = size_min(most, entry->rows - first);
        ok = read_fully(entry->descriptor, block, rows * entry->width * sizeof *block);
        add_to_checksum(entry, block, rows);
    }
    free(block);
    if (!ok)
        return false;
    uint64_t stored = 0;
    if (!read_fully(entry->descriptor, &stored, sizeof stored) || stored != entry->checksum)
        return false;
    return lseek(entry->descriptor, 0, SEEK_SET) == 0;
}

bool fetch_cache_find(const FetchCache *cache, FetchEntry *entry)
{
    entry_start(cache, entry);
    entry->descriptor = open(entry->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (entry->descriptor < 0)
        return false;
    entry->found = is_sound(entry);
    if (entry->found) {
        mark_used(entry->descriptor);
    } else {
        notice_note(cache->notices, "%s is damaged; computing '%s' again", entry->path,
                    entry->layer);
        close(entry->descriptor);
    }
    return entry->found;
}

static void give_up(const FetchCache *cache, FetchEntry *entry, const Error *error)
{
    notice_warn(cache->notices, "'%s' is not cached: %s", entry->layer, error->message);
    atomic_file_close(&entry->file);
}

void fetch_cache_begin(const FetchCache *cache, FetchEntry *entry, size_t *reserved)
{
    Error error;
    size_t bytes = entry_bytes(entry);
    if (size_add(*reserved, bytes) > cache->limit) {
        error_set(&error, STATUS_RESOURCE, "%s more would pass the limit of %s; raise --cache-size",
                  format_bytes(bytes).text, format_bytes(cache->limit).text);
        give_up(cache, entry, &error);
        return;
    }
    *reserved += bytes;
    entry_start(cache, entry);
    if (!atomic_file_open(&entry->file, entry->path, ATOMIC_NO_SYNC, &error))
        give_up(cache, entry, &error);
}

void fetch_cache_append(const FetchCache *cache, FetchEntry *entry, Matrix rows)
{
    if (!entry->file.open)
        return;
    float *packed = NULL;
    if (rows.stride != entry->width) {
        packed = memory_new(rows.rows * entry->width, sizeof *packed);
        for (size_t i = 0; i < rows.rows; i++)
            memcpy(packed + i * entry->width, matrix_row(rows, i), entry->width * sizeof *packed);
    }
    const float *values = packed ? packed : rows.data;
    add_to_checksum(entry, values, rows.rows);
    Error error;
    if (!atomic_file_write(&entry->file, (Bytes){values, rows.rows * entry->width * sizeof *values},
                           &error))
        give_up(cache, entry, &error);
    free(packed);
}

void fetch_cache_commit(const FetchCache *cache, FetchEntry *entry)
{
    if (!entry->file.open)
        return;
    Error error;
    bool ok =
        atomic_file_write(&entry->file, (Bytes){&entry->checksum, sizeof entry->checksum}, &error);
    mark_used(entry->file.descriptor);
    if (ok)
        ok = atomic_file_commit(&entry->file, &error);
    if (!ok)
        give_up(cache, entry, &error);
}

void fetch_cache_close_entry(FetchEntry *entry)
{
    if (entry->found)
        close(entry->descriptor);
    entry->found = false;
    atomic_file_close(&entry->file);
}

typedef struct CacheFile {
    const char *path;
    size_t bytes;
    struct timespec used;
} CacheFile;

static int newest_first(const void *a, const void *b)
{
    struct timespec x = ((const CacheFile *)a)->used, y = ((const CacheFile *)b)->used;
    if (x.tv_sec != y.tv_sec)
        return x.tv_sec < y.tv_sec ? 1 : -1;
    return (x.tv_nsec < y.tv_nsec) - (x.tv_nsec > y.tv_nsec);
}

void fetch_cache_trim(const FetchCache *cache)
{
    MemoryPool pool = {0};
    Error error;
    char **names = NULL;
    size_t name_count = 0, count = 0;
    if (!folder_list(&pool, cache->folder, STATUS_RESOURCE, &names, &name_count, &error))
        notice_warn(cache->notices, "the cache may outgrow its limit: %s", error.message);
    CacheFile *stored = pool_alloc(&pool, name_count, sizeof *stored);
    for (size_t i = 0; i < name_count; i++) {
        const char *path = path_join(&pool, cache->folder, names[i]);
        struct stat status;
        if (strspn(names[i], "0123456789abcdef") != KEY_DIGITS || lstat(path, &status) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        const char *suffix = names[i] + KEY_DIGITS;
        if (text_equal(suffix, ENTRY_SUFFIX))
            stored[count++] =
                (CacheFile){.path = path, .bytes = (size_t)status.st_size, .used = status.st_mtim};
        else if (text_starts_with(suffix, ENTRY_SUFFIX ".") &&
                 text_ends_with(suffix, ATOMIC_FILE_SUFFIX) &&
                 time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            file_remove(path, &error);
    }
    qsort(stored, count, sizeof *stored, newest_first);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes = size_add(bytes, stored[i].bytes);
        if (bytes > cache->limit)
            file_remove(stored[i].path, &error);
    }
    pool_free(&pool);
}
