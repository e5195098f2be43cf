/* A file of decoded samples: a header, then each row's columns and their checksum. The header has a
 * key that covers the data and all that decides how it is decoded, so a stale file is never used.
 * Rows are read where they lie, so that they take no room in the shuffle buffer. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/os/atomic_file.h"
#include "base/os/inputs.h"
#include "base/version.h"
#include "data/pipeline/steps.h"
#include "data/sources/inherit.h"

#define CACHE_MAGIC "cnet data cache"

typedef struct CacheHeader {
    char magic[sizeof CACHE_MAGIC];
    uint64_t key;
} CacheHeader;

typedef struct SampleCache {
    const char *path;
    AtomicFlags naming; /* ATOMIC_USER_PATH, unless cnet added to the path */
    int descriptor;
    AtomicFile written; /* if this run wrote the file, it owns the descriptor */
    size_t sample_bytes;
    char *row; /* while it is written */
} SampleCache;

static size_t row_size(const SampleCache *cache)
{
    return cache->sample_bytes + sizeof(uint64_t);
}

static off_t row_offset(const SampleCache *cache, size_t row)
{
    return (off_t)(sizeof(CacheHeader) + row * row_size(cache));
}

static bool cache_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                       MemoryPool *scratch, RawValue *values, Error *error)
{
    (void)wanted;
    const SampleCache *cache = source->state;
    char *row = pool_alloc(scratch, row_size(cache), 1);
    ssize_t got = pread(cache->descriptor, row, row_size(cache), row_offset(cache, record->row));
    uint64_t checksum = hash_bytes(row, cache->sample_bytes, record->row);
    if (got != (ssize_t)row_size(cache) ||
        memcmp(row + cache->sample_bytes, &checksum, sizeof checksum) != 0)
        return fail(error, STATUS_DATA,
                    "the cache lacks this sample, or is damaged; delete it to read the data again");
    for (size_t i = 0; i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        values[feed->column] =
            (RawValue){.bytes = {row, feed_sample_bytes(feed)},
                       .element = feed->dtype == DTYPE_U8 ? ELEMENT_U8 : ELEMENT_F32};
        row += feed_sample_bytes(feed);
    }
    return true;
}

static void cache_close(DataSource *source)
{
    SampleCache *cache = source->state;
    if (cache->written.open)
        atomic_file_close(&cache->written);
    else
        close(cache->descriptor);
}

static const SourceFormat cache_format = {
    .name = "cache", .pick = cache_pick, .close = cache_close};

static uint64_t cache_key(SampleStore *store)
{
    Text text = {0};
    text_printf(&text, "%s %d %zu", CNET_VERSION, store->pipeline.skip_corrupt, store->rows);
    MemoryPool pool = {0};
    Decoding *decoding = decoding_new(&pool);
    for (size_t i = 0; i < store->feed_count; i++) {
        const Port *port = &store->feeds[i].port;
        PortDecoding entry = feed_decoding(&store->feeds[i]);
        decoding_add(decoding, &entry);
        text_printf(&text, "%s %d %zu", format_shape(port->shape).text, port->kind, port->classes);
    }
    text_add(&text, decoding_to_text(&pool, decoding));
    pool_free(&pool);
    uint64_t key = hash_text(text_get(&text), store_hash(store));
    text_free(&text);
    return key;
}

static bool cannot_write(const SampleCache *cache, Error *error)
{
    return fail(error, STATUS_RESOURCE, "%s: cannot write the cache: %s", cache->path,
                strerror(errno));
}

/* A corrupt sample leaves a hole, whose checksum is wrong. */
static bool write_sample(SampleStore *store, void *context, const Batch *batch, size_t sample,
                         size_t row, Error *error)
{
    SampleCache *cache = context;
    char *end = cache->row;
    for (size_t i = 0; i < store->feed_count; i++)
        end = mempcpy(end, batch_sample(batch, i, sample), feed_sample_bytes(&store->feeds[i]));
    uint64_t checksum = hash_bytes(cache->row, cache->sample_bytes, row);
    memcpy(end, &checksum, sizeof checksum);
    if (lseek(cache->descriptor, row_offset(cache, row), SEEK_SET) < 0)
        return cannot_write(cache, error);
    return file_put(cache->descriptor, cache->path, (Bytes){cache->row, row_size(cache)}, error);
}

static bool write_rows(SampleStore *store, SampleCache *cache, const CacheHeader *header,
                       Notices *notices, Error *error)
{
    cache->row = pool_alloc_large(&store->pool, row_size(cache), "a sample", error);
    if (!cache->row)
        return false;
    if (!file_put(cache->descriptor, cache->path, (Bytes){header, sizeof *header}, error))
        return false;
    if (!store_for_each(store, NULL, write_sample, cache, notices, error))
        return false;
    if (ftruncate(cache->descriptor, row_offset(cache, store->rows)) != 0)
        return cannot_write(cache, error);
    return true;
}

/* Other runs may replace the same name at any time, so the rows are read back through the
 * descriptor that wrote them. */
static bool write_cache(SampleStore *store, SampleCache *cache, const CacheHeader *header,
                        Notices *notices, Error *error)
{
    if (!folder_make(path_folder(&store->pool, cache->path), error))
        return false;
    if (!atomic_file_open(&cache->written, cache->path, ATOMIC_READ_BACK | cache->naming, error))
        return false;
    cache->descriptor = cache->written.descriptor;
    bool ok = write_rows(store, cache, header, notices, error);
    if (ok)
        ok = atomic_file_commit(&cache->written, error);
    if (!ok)
        atomic_file_close(&cache->written);
    return ok;
}

typedef enum CacheState {
    CACHE_CURRENT,
    CACHE_STALE,   /* or empty, or absent */
    CACHE_FOREIGN, /* some other file, which must not be replaced */
} CacheState;

static CacheState inspect(int descriptor, uint64_t key, off_t size)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode))
        return CACHE_FOREIGN;
    CacheHeader found = {0};
    if (read(descriptor, &found, sizeof found) < 0)
        return CACHE_FOREIGN;
    if (info.st_size && memcmp(found.magic, CACHE_MAGIC, sizeof found.magic) != 0)
        return CACHE_FOREIGN;
    return found.key == key && info.st_size == size ? CACHE_CURRENT : CACHE_STALE;
}

/* Leaves the descriptor open if the cache is current. */
static CacheState open_if_current(SampleCache *cache, uint64_t key, off_t size)
{
    cache->descriptor = open(cache->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (cache->descriptor < 0)
        return errno == ENOENT ? CACHE_STALE : CACHE_FOREIGN;
    CacheState state = inspect(cache->descriptor, key, size);
    if (state != CACHE_CURRENT)
        close(cache->descriptor);
    return state;
}

static void choose_path(MemoryPool *pool, const StoreRequest *request, SampleCache *cache)
{
    const char *given = path_join(pool, request->dir, request->pipeline.cache), *path = given;
    if (path_is_folder(path) || text_ends_with(path, "/"))
        path = path_join(pool, path, "samples");
    if (request->split != SPLIT_TRAIN)
        path =
            pool_printf(pool, "%s.%s", path, request->split == SPLIT_TEST ? "test" : "validation");
    cache->path = path;
    cache->naming = path == given ? ATOMIC_USER_PATH : ATOMIC_DEFAULT;
}

/* Makes the open cache the store's only source. */
static void replace_sources(SampleStore *store, SampleCache *cache)
{
    MemoryPool *pool = &store->pool;
    DataSource *source = POOL_NEW(pool, DataSource);
    *source = (DataSource){.format = &cache_format,
                           .path = cache->path,
                           .pool = pool,
                           .state = cache,
                           .rows = store->rows};
    PortFeed *feeds = pool_alloc(pool, store->feed_count, sizeof *feeds);
    for (size_t i = 0; i < store->feed_count; i++) {
        feeds[i] = (PortFeed){.port = store->feeds[i].port,
                              .column = i,
                              .options = {.scale = NAN, .offset = NAN},
                              .source = source,
                              .dtype = store->feeds[i].dtype};
        POOL_PUSH(pool, source->feeds, source->feed_count, &feeds[i]);
    }
    store->feeds = feeds;
    store->sources[0] = source;
    store->source_count = 1;
    store->cached = true;
}

bool store_use_cache(SampleStore *store, const StoreRequest *request, Error *error)
{
    MemoryPool *pool = &store->pool;
    Notices *notices = request->data->notices;
    bool may_write = !request->pipeline.cache_is_read_only;
    SampleCache *cache = POOL_NEW(pool, SampleCache);
    cache->sample_bytes = store_sample_bytes(store);
    choose_path(pool, request, cache);
    if (may_write)
        atomic_file_remove_leftovers(cache->path);

    CacheHeader header = {.magic = CACHE_MAGIC, .key = cache_key(store)};
    off_t size = row_offset(cache, store->rows);
    CacheState state = open_if_current(cache, header.key, size);
    if (state != CACHE_CURRENT && !may_write) {
        notice_note(notices,
                    "reading the data without the cache %s, which is missing or stale; a path "
                    "that comes from a run or a checkpoint is never written to",
                    cache->path);
        return true;
    }
    if (state == CACHE_FOREIGN)
        return fail(error, STATUS_RESOURCE,
                    "%s is not a cache that cnet wrote, so it stays as it is; set "
                    "data.pipeline.cache to another path",
                    cache->path);
    if (state == CACHE_STALE) {
        notice_note(notices, "writing %s of decoded samples to %s", format_bytes((size_t)size).text,
                    cache->path);
        if (!write_cache(store, cache, &header, notices, error))
            return false;
    }
    /* Cleaning must spare it, but a sweep's next trial may replace it: so only its folder counts.
     */
    inputs_add(path_folder(pool, cache->path));
    replace_sources(store, cache);
    return true;
}
