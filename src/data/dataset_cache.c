/* Stores that stay open for the next dataset that asks for the same samples. */
#include <assert.h>
#include <stdlib.h>

#include "base/machine.h"
#include "data/pipeline/store.h"

typedef struct Shelved {
    const char *key;
    bool chose_streaming;    /* the spec left data.pipeline.stream open */
    json_t *given, *learned; /* the request's decoding, before and after */
    Store *store;
} Shelved;

struct DatasetCache {
    MemoryPool pool;
    size_t memory;
    Notices *notices;
    Shelved *items;
    size_t count, bytes;
};

DatasetCache *dataset_cache_new(size_t memory, Notices *notices)
{
    DatasetCache *dataset_cache = memory_new(1, sizeof *dataset_cache);
    *dataset_cache = (DatasetCache){.memory = memory, .notices = notices};
    return dataset_cache;
}

size_t dataset_cache_count(const DatasetCache *dataset_cache)
{
    return dataset_cache->count;
}

void dataset_cache_free(DatasetCache *dataset_cache)
{
    if (!dataset_cache)
        return;
    for (size_t i = 0; i < dataset_cache->count; i++) {
        store_release(dataset_cache->items[i].store);
        json_decref(dataset_cache->items[i].given);
        json_decref(dataset_cache->items[i].learned);
    }
    pool_free(&dataset_cache->pool);
    free(dataset_cache);
}

static const Field *field_named(const Record *record, const char *name)
{
    const Field *field = record->fields;
    while (!text_equal(field->name, name))
        field++;
    return field;
}

/* With their defaults filled in, so that a spec and its run's spec.yaml give the same text. */
static void describe_sources(MemoryPool *pool, const List *sources, Text *key)
{
    const Field *source = field_named(field_named(&data_record, "train")->record, "x")->item;
    Tree *all = tree_new(pool, sources->keys ? TREE_MAP : TREE_LIST, (Place){0});
    for (size_t i = 0; i < sources->count; i++) {
        Error error;
        const Tree *resolved = field_read(pool, source, LIST_AT(*sources, SourceSpec, i).written,
                                          &(SourceSpec){0}, &error);
        assert(resolved);
        tree_add(pool, all, sources->keys ? sources->keys[i] : NULL, resolved);
    }
    tree_write_line(key, all);
}

/* All that decides a store's content, but for the two things that `serves` looks at. */
static char *describe(MemoryPool *pool, const StoreRequest *request)
{
    const PipelineSpec *pipeline = &request->pipeline;
    Text key = {0};
    text_printf(&key, "%s\n%s\n%d %d %d\n", request->dir, pipeline->cache ? pipeline->cache : "",
                request->split, request->stratify, pipeline->skip_corrupt);
    describe_sources(pool, &request->files->x, &key);
    describe_sources(pool, &request->files->y, &key);
    for (size_t i = 0; i < request->data->port_count; i++) {
        const Port *port = &request->data->ports[i];
        text_printf(&key, "\n%s %d %d %zu", port->name, port->is_target, port->kind, port->classes);
        for (size_t axis = 0; axis < port->shape.rank; axis++)
            text_printf(&key, " %zu", port->shape.dims[axis]);
    }
    return text_finish(&key, pool);
}

/* A resumed run brings what was chosen and learnt when it began, and is served the same store. */
static bool serves(const Shelved *item, const char *key, const StoreRequest *request)
{
    const PipelineSpec *pipeline = &request->pipeline;
    const json_t *decoding = request->data->decoding;
    return text_equal(item->key, key) &&
           (pipeline->stream_is_set ? pipeline->stream == item->store->streams
                                    : item->chose_streaming) &&
           (json_equal(decoding, item->given) || json_equal(decoding, item->learned));
}

/* The shelf never holds more than it leaves free. */
static Store *read_and_keep(const StoreRequest *request, const char *key, Error *error)
{
    DataRequest data = *request->data;
    DatasetCache *dataset_cache = data.dataset_cache;
    StoreRequest noted = *request;
    data.memory = dataset_cache->memory;
    data.notices = dataset_cache->notices;
    noted.data = &data;
    json_t *given = json_deep_copy(data.decoding);
    Store *store = store_read(&noted, error);
    size_t bytes = store && store->columns ? store->rows * store_sample_bytes(store) : 0;
    if (!store || dataset_cache->bytes + bytes > machine_memory()) {
        json_decref(given);
        return store;
    }
    dataset_cache->bytes += bytes;
    store_hash(store);
    POOL_PUSH(&dataset_cache->pool, dataset_cache->items, dataset_cache->count,
              (Shelved){pool_text(&dataset_cache->pool, key), !request->pipeline.stream_is_set,
                        given, json_deep_copy(data.decoding), store});
    return store_borrow(store, request);
}

Store *store_open(const StoreRequest *request, Error *error)
{
    const DatasetCache *dataset_cache = request->data->dataset_cache;
    if (!dataset_cache || request->from_command_line)
        return store_read(request, error);
    MemoryPool pool = {0};
    const char *key = describe(&pool, request);
    size_t i = 0;
    while (i < dataset_cache->count && !serves(&dataset_cache->items[i], key, request))
        i++;
    Store *store;
    if (i < dataset_cache->count) {
        json_object_update_new(request->data->decoding,
                               json_deep_copy(dataset_cache->items[i].learned));
        store = store_borrow(dataset_cache->items[i].store, request);
    } else {
        store = read_and_keep(request, key, error);
    }
    pool_free(&pool);
    return store;
}
