#include "data/dataset_cache.h"

#include <assert.h>
#include <stdlib.h>

#include "base/os/machine.h"

typedef struct CachedStore {
    const char *key;
    const char *initial;         /* the decoding of the initial weights */
    bool chose_streaming;        /* the spec left data.pipeline.stream open */
    const char *given, *learned; /* the request's decoding, before and after */
    SampleStore *store;
} CachedStore;

struct DatasetCache {
    MemoryPool pool;
    Notices *notices;
    CachedStore *items;
    size_t count, bytes;
};

DatasetCache *dataset_cache_new(Notices *notices)
{
    DatasetCache *cache = memory_new(1, sizeof *cache);
    *cache = (DatasetCache){.notices = notices};
    return cache;
}

size_t dataset_cache_count(const DatasetCache *cache)
{
    return cache->count;
}

void dataset_cache_free(DatasetCache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < cache->count; i++)
        store_release(cache->items[i].store);
    pool_free(&cache->pool);
    free(cache);
}

/* With their defaults filled in, so that a spec and its run's spec.yaml give the same text. */
static void describe_sources(MemoryPool *pool, const List *sources, Text *key)
{
    Tree *all = tree_new(pool, sources->keys ? TREE_MAP : TREE_LIST, (Place){0});
    for (size_t i = 0; i < sources->count; i++) {
        Error error;
        const Tree *resolved =
            field_read(pool, &source_field, LIST_AT(*sources, SourceSpec, i).written,
                       &(SourceSpec){0}, &error);
        assert(resolved);
        tree_add(pool, all, sources->keys ? sources->keys[i] : NULL, resolved);
    }
    tree_write_line(key, all);
}

/* All that decides a store's content, but for the things that `serves` looks at. */
static char *describe(MemoryPool *pool, const StoreRequest *request)
{
    const PipelineSpec *pipeline = &request->pipeline;
    Text key = {0};
    text_printf(&key, "%s\n%s\n%d %d %d\n", request->dir, pipeline->cache ? pipeline->cache : "",
                request->split, request->stratify, pipeline->skip_corrupt);
    text_printf(&key, "%d\n", request->data->reads_as_version_1);
    describe_sources(pool, &request->files->x, &key);
    describe_sources(pool, &request->files->y, &key);
    const SourceSpec *weights = &request->files->sample_weight;
    describe_sources(pool, &(List){.items = weights, .count = weights->path != NULL}, &key);
    for (size_t i = 0; i < request->data->port_count; i++) {
        const Port *port = &request->data->ports[i];
        text_printf(&key, "\n%s %d %d %zu", port->name, port->is_target, port->kind, port->classes);
        for (size_t axis = 0; axis < port->shape.rank; axis++)
            text_printf(&key, " %zu", port->shape.dims[axis]);
    }
    return text_finish(&key, pool);
}

/* A resumed run brings what was chosen and learnt when it began, and is served the same store. */
static bool serves(const CachedStore *item, const CachedStore *wanted, const StoreRequest *request)
{
    const PipelineSpec *pipeline = &request->pipeline;
    bool streams_alike =
        pipeline->stream_is_set ? pipeline->stream == item->store->streams : item->chose_streaming;
    if (request->data->must_stream && !pipeline->stream_is_set)
        streams_alike = item->store->streams;
    bool starts_alike =
        text_equal(wanted->given, item->given) && text_equal(wanted->initial, item->initial);
    bool decodes_alike = starts_alike || text_equal(wanted->given, item->learned);
    return text_equal(item->key, wanted->key) && streams_alike && decodes_alike;
}

/* The cache never holds more memory than it leaves free. */
static SampleStore *read_and_keep(DatasetCache *cache, const StoreRequest *request,
                                  const CachedStore *wanted, Error *error)
{
    DataRequest data = *request->data;
    data.notices = cache->notices;
    StoreRequest own = *request;
    own.data = &data;
    SampleStore *store = store_open(&own, error);
    size_t bytes = store && store->columns ? store->rows * store_sample_bytes(store) : 0;
    if (!store || cache->bytes + bytes > machine_memory())
        return store;
    cache->bytes += bytes;
    store_hash(store); /* once, for all that borrow it */
    CachedStore item = {
        .key = pool_text(&cache->pool, wanted->key),
        .initial = pool_text(&cache->pool, wanted->initial),
        .chose_streaming = !request->pipeline.stream_is_set,
        .given = pool_text(&cache->pool, wanted->given),
        .learned = decoding_to_unfitted_text(&cache->pool, data.decoding),
        .store = store,
    };
    POOL_PUSH(&cache->pool, cache->items, cache->count, item);
    return store_borrow(store, request);
}

static SampleStore *find_or_read(DatasetCache *cache, const StoreRequest *request,
                                 const CachedStore *wanted, Error *error)
{
    for (size_t i = 0; i < cache->count; i++) {
        const CachedStore *item = &cache->items[i];
        if (!serves(item, wanted, request))
            continue;
        Decoding *decoding = request->data->decoding;
        bool learns = decoding && !decoding->count;
        if (learns && !decoding_parse(decoding, item->learned, "training", error))
            return NULL;
        if (request->data->budget)
            budget_add(request->data->budget, MEMORY_TABLES, item->store->table_bytes);
        return store_borrow(item->store, request);
    }
    return read_and_keep(cache, request, wanted, error);
}

SampleStore *dataset_cache_open(const StoreRequest *request, Error *error)
{
    DatasetCache *cache = request->data->dataset_cache;
    if (!cache || request->from_command_line)
        return store_open(request, error);
    if (request->data->budget) /* what it keeps for other requests takes room too */
        budget_raise(request->data->budget, MEMORY_DATA, cache->bytes);
    MemoryPool pool = {0};
    CachedStore wanted = {
        .key = describe(&pool, request),
        .initial = decoding_to_text(&pool, request->data->initial_decoding),
        .given = decoding_to_unfitted_text(&pool, request->data->decoding),
    };
    SampleStore *store = find_or_read(cache, request, &wanted, error);
    pool_free(&pool);
    return store;
}
