#include "data/pipeline/store.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/machine.h"
#include "data/sources/feed.h"
#include "formats/image/image.h"

enum {
    WINDOW_BYTES = 32 << 20, /* for a shuffle buffer whose size the spec leaves open */
    WINDOW_OVERHEAD = 64,    /* of a record in it */
    SWEEP_BYTES = 256 << 10, /* for a batch of the pass that precedes training */
};

size_t store_sample_bytes(const Store *store)
{
    size_t bytes = 0;
    for (size_t i = 0; i < store->feed_count; i++)
        bytes = size_add(bytes, feed_sample_bytes(&store->feeds[i]));
    return bytes;
}

QueuePlan store_plan(Store *store, const bool *wanted)
{
    if (!wanted)
        wanted = memset(pool_alloc(&store->pool, store->feed_count, sizeof *wanted), true,
                        store->feed_count * sizeof *wanted);
    size_t threads = (size_t)store->pipeline.threads;
    size_t batch =
        size_max(size_min(SWEEP_BYTES / size_max(store_sample_bytes(store), 1), 1024), threads);
    QueuePlan plan = {
        .column_count = store->feed_count,
        .wanted = wanted,
        .order = {{0, store->rows, store->rows, NULL}, 1, 0, {.batch_size = batch, .parts = 1}},
        .threads = threads,
        .ahead = 3 * batch,
    };
    Source **sources = NULL;
    for (size_t s = 0; s < store->source_count; s++) {
        bool needed = false;
        for (size_t f = 0; f < store->sources[s]->feed_count; f++)
            needed |= wanted[store->sources[s]->feeds[f]->column];
        if (needed)
            POOL_PUSH(&store->pool, sources, plan.source_count, store->sources[s]);
    }
    plan.sources = sources;
    return plan;
}

static bool look_swapped(const Store *store)
{
    const Feed *x = &store->feeds[0], *y = &store->feeds[store->feed_count - 1];
    return y->port.is_target && x->content == CONTENT_NUMBERS && y->content == CONTENT_NUMBERS &&
           !shape_fits(x->stored, x->port.shape) && shape_fits(x->stored, y->port.shape) &&
           shape_fits(y->stored, x->port.shape);
}

static bool open_sources(Store *store, Error *error)
{
    for (size_t i = 0; i < store->source_count; i++)
        if (!store->sources[i]->format->open(store->sources[i], error))
            return false;
    if (look_swapped(store))
        return fail(
            error, STATUS_DATA,
            "x and y look swapped: %s has the shape of the targets, and %s that of the inputs",
            store->feeds[0].source->path, store->feeds[store->feed_count - 1].source->path);
    for (size_t i = 0; i < store->feed_count; i++)
        if (!feed_prepare(&store->feeds[i], error))
            return false;
    for (size_t i = 0; i < store->source_count; i++) {
        Source *source = store->sources[i], *first = store->sources[0];
        if (!source_scan(source, store->feed_count, error))
            return false;
        if (source->rows != first->rows)
            return fail(error, STATUS_DATA,
                        "%s has %zu samples, but %s has %zu; they must be from the same split",
                        first->path, first->rows, source->path, source->rows);
        if (source->rows > MAX_ROWS)
            return fail(error, STATUS_DATA, "%s has %zu samples, and the limit is %zu",
                        source->path, source->rows, MAX_ROWS);
        store->rows = source->rows;
        source->notices = NULL;
    }
    store->sound = (Selection){0, store->rows, store->rows, NULL};
    return true;
}

static void choose_to_stream(Store *store, size_t memory, Notices *notices)
{
    const PipelineSpec *pipeline = &store->pipeline;
    size_t bytes = size_mul(store->rows, store_sample_bytes(store));
    bool is_large = bytes > (memory ? memory : machine_memory()) / 2;
    bool has_file = pipeline->cache && !text_equal(pipeline->cache, "memory");
    store->streams = pipeline->stream_is_set ? pipeline->stream : is_large || has_file;
    if (is_large && !pipeline->stream_is_set)
        notice_note(notices, "streaming %s, whose %s would take over half of the free memory",
                    store->sources[0]->path, format_bytes(bytes).text);
    for (size_t i = 0; i < store->source_count; i++)
        store->record_bytes += store->sources[i]->bytes / store->rows + WINDOW_OVERHEAD;
}

static void choose_window(Store *store)
{
    long asked = store->pipeline.shuffle_buffer;
    store->window = asked > 0        ? (size_t)asked
                    : store->streams ? size_max(WINDOW_BYTES / size_max(store->record_bytes, 1), 16)
                                     : store->rows;
}

/* Predictions need the names. Reports can do without, where they would make a stream grow. */
static bool name_samples(Store *store, Error *error)
{
    bool needed = !store->streams || !store->feeds[store->feed_count - 1].port.is_target;
    if (needed && !source_name_rows(store->sources[0], store->feed_count, error))
        return false;
    store->names = store->sources[0]->names;
    return true;
}

static bool read_samples(Store *store, const StoreRequest *request, Error *error)
{
    Notices *notices = request->data->notices;
    const char *cache = store->pipeline.cache;
    bool caches_in_memory = cache && text_equal(cache, "memory");
    const Feed *feeds = store->feeds;
    bool learns = store->sources[0]->learns && request->split == SPLIT_TRAIN;
    choose_to_stream(store, request->data->memory, notices);
    choose_window(store);
    if (!name_samples(store, error))
        return false;
    if (cache && !caches_in_memory && !store_use_cache(store, request, error))
        return false;
    labels_begin(store, request->stratify);
    bool in_memory = !store->streams || caches_in_memory;
    if (!(in_memory ? store_load : store_survey)(store, notices, error))
        return false;
    if (store->sound.count < store->rows)
        notice_warn(notices, "skipped %zu corrupt of the %zu samples in %s",
                    store->rows - store->sound.count, store->rows, feeds[0].source->path);
    for (size_t i = 0; learns && request->data->decoding && i < store->feed_count; i++)
        decoding_save(request->data->decoding, &feeds[i]);
    return true;
}

static Store *store_new(Store content, const StoreRequest *request)
{
    Store *store = memory_new(1, sizeof *store);
    *store = content;
    store->pool = (MemoryPool){0};
    store->users = 1;
    store->seed = request->data->seed;
    store->pipeline = request->pipeline;
    if (store->pipeline.threads <= 0)
        store->pipeline.threads = (long)size_max(request->data->threads, 1);
    return store;
}

Store *store_borrow(Store *lender, const StoreRequest *request)
{
    Store *store = store_new(*lender, request);
    store->lender = lender;
    lender->users++;
    choose_window(store);
    return store;
}

Store *store_read(const StoreRequest *request, Error *error)
{
    Store *store = store_new((Store){0}, request);
    if (store_bind(store, request, error) && open_sources(store, error) &&
        read_samples(store, request, error))
        return store;
    store_release(store);
    return NULL;
}

void store_release(Store *store)
{
    if (--store->users)
        return;
    if (store->lender)
        store_release(store->lender);
    for (size_t i = 0; !store->lender && i < store->source_count; i++)
        if (store->sources[i]->format && store->sources[i]->format->close)
            store->sources[i]->format->close(store->sources[i]);
    pool_free(&store->pool);
    free(store);
}

/* A stream is hashed as it is stored, which spares decoding it. What cannot be read is left out:
 * the pass that needs it says why. */
static uint64_t hash_source(const Source *source, size_t column_count, uint64_t hash)
{
    MemoryPool pool = {0};
    bool *wanted = pool_alloc(&pool, column_count, sizeof *wanted), any = false;
    Value *values = pool_alloc(&pool, column_count, sizeof *values);
    for (size_t i = 0; i < source->feed_count; i++)
        any |= wanted[source->feeds[i]->column] =
            source->feeds[i]->content == CONTENT_IMAGE_PATH || !source->bytes;
    Cursor cursor = {0};
    RawRecord record;
    Error ignored;
    while (source_next(source, &cursor, &record, &ignored) && !cursor.ended) {
        MemoryPool scratch = {0};
        hash = hash_bytes(record.bytes.data, record.bytes.size, hash);
        bool picked =
            any && source->format->pick(source, &record, wanted, &scratch, values, &ignored);
        for (size_t i = 0; picked && i < source->feed_count; i++) {
            const Feed *feed = source->feeds[i];
            Bytes bytes = values[feed->column].bytes;
            if (wanted[feed->column] && (feed->content != CONTENT_IMAGE_PATH ||
                                         image_read(&scratch, bytes.data, &bytes, &ignored)))
                hash = hash_bytes(bytes.data, bytes.size, hash);
        }
        pool_free(&scratch);
    }
    stream_close(cursor.stream);
    pool_free(&pool);
    return hash;
}

uint64_t store_hash(Store *store)
{
    for (size_t i = 0; !store->hashed && store->columns && i < store->feed_count; i++)
        store->hash = hash_bytes(store->columns[i].data,
                                 store->rows * feed_sample_bytes(&store->feeds[i]), store->hash);
    for (size_t i = 0; !store->hashed && !store->columns && i < store->source_count; i++)
        store->hash = hash_source(store->sources[i], store->feed_count, store->hash);
    store->hashed = true;
    return store->hash;
}
