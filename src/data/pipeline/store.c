#include "data/pipeline/store.h"

#include <stdlib.h>

#include "base/hash.h"
#include "formats/image/image.h"

/* The batches of store_for_each. */
enum { BATCH_BYTES = 256 << 10, MAX_BATCH = 1024, BATCHES_AHEAD = 3 };

size_t store_sample_bytes(const SampleStore *store)
{
    size_t bytes = 0;
    for (size_t i = 0; i < store->feed_count; i++)
        bytes = size_add(bytes, feed_sample_bytes(&store->feeds[i]));
    return bytes;
}

QueuePlan store_plan(SampleStore *store, const bool *wanted)
{
    if (!wanted) {
        bool *all = pool_alloc(&store->pool, store->feed_count, sizeof *all);
        for (size_t i = 0; i < store->feed_count; i++)
            all[i] = true;
        wanted = all;
    }
    size_t threads = (size_t)store->pipeline.threads;
    size_t batch = size_min(BATCH_BYTES / size_max(store_sample_bytes(store), 1), MAX_BATCH);
    batch = size_max(batch, threads);
    QueuePlan plan = {
        .column_count = store->feed_count,
        .wanted = wanted,
        .order = {.rows = row_set_all(store->rows),
                  .buffer_size = 1,
                  .pass = {.batch_size = batch, .parts = 1}},
        .threads = threads,
        .ahead = BATCHES_AHEAD * batch,
    };
    DataSource **sources = NULL;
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

bool store_skip_or_fail(SampleStore *store, size_t row, const SampleFault *fault, Notices *notices,
                        Error *error)
{
    enum { SHOWN = 5 };
    if (!fault->is_local || !store->pipeline.skip_corrupt) {
        *error = fault->error;
        return false;
    }
    if (!row_set_has(&store->valid, row))
        return true;
    if (store->rows - store->valid.count < SHOWN)
        notice_note(notices, "skipping %s", fault->error.message);
    row_set_remove(&store->pool, &store->valid, row);
    if (!store->valid.count)
        return fail(error, STATUS_DATA, "every sample is corrupt, such as %s",
                    fault->error.message);
    return true;
}

bool store_for_each(SampleStore *store, const bool *wanted, SampleVisitor *visit, void *context,
                    Notices *notices, Error *error)
{
    QueuePlan plan = store_plan(store, wanted);
    if (!plan.source_count)
        return true;
    SampleQueue *queue = queue_start(&plan, error);
    if (!queue)
        return false;
    bool ok = true;
    for (size_t row = 0; ok && row < store->rows;) {
        Batch batch = queue_take(queue, order_batch_part(&plan.order, row).rows).batch;
        for (size_t i = 0; ok && i < batch.rows; i++, row++) {
            const SampleFault *fault = queue_fault(queue, i);
            if (fault)
                ok = store_skip_or_fail(store, row, fault, notices, error);
            else
                ok = visit(store, context, &batch, i, row, error);
        }
    }
    queue_stop(queue);
    return ok;
}

static void close_sources(SampleStore *store)
{
    for (size_t i = 0; i < store->source_count; i++) {
        DataSource *source = store->sources[i];
        if (source->format && source->format->close)
            source->format->close(source);
    }
}

void store_release(SampleStore *store)
{
    store->users--;
    if (store->users)
        return;
    if (store->owner)
        store_release(store->owner);
    else
        close_sources(store);
    pool_free(&store->pool);
    free(store);
}

/* Adds the `wanted` values of a record, with each image's file in place of its path. */
static uint64_t hash_values(const DataSource *source, const RawRecord *record, const bool *wanted,
                            RawValue *values, uint64_t hash)
{
    MemoryPool scratch = {0};
    Error ignored;
    bool picked = source->format->pick(source, record, wanted, &scratch, values, &ignored);
    for (size_t i = 0; picked && i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        if (!wanted[feed->column])
            continue;
        Bytes bytes = values[feed->column].bytes;
        if (feed->content == CONTENT_CELLS) /* outside a table there is one */
            bytes = *(const Bytes *)bytes.data;
        if (feed->content == CONTENT_IMAGE_PATH &&
            !image_read(&scratch, bytes.data, &bytes, &ignored))
            continue;
        hash = hash_bytes(bytes.data, bytes.size, hash);
    }
    pool_free(&scratch);
    return hash;
}

/* A stream is hashed as it is stored, which spares decoding it. What cannot be read is left out:
 * the pass that needs it says why. */
static uint64_t hash_source(const DataSource *source, size_t column_count, uint64_t hash)
{
    MemoryPool pool = {0};
    bool *is_elsewhere =
        pool_alloc(&pool, column_count, sizeof *is_elsewhere); /* than in the record */
    RawValue *values = pool_alloc(&pool, column_count, sizeof *values);
    bool any_elsewhere = false;
    for (size_t i = 0; i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        is_elsewhere[feed->column] = feed->content == CONTENT_IMAGE_PATH || !source->bytes;
        any_elsewhere |= is_elsewhere[feed->column];
    }
    SourceCursor cursor = {0};
    RawRecord record;
    Error ignored;
    while (source_next(source, &cursor, &record, &ignored) && !cursor.ended) {
        hash = hash_bytes(record.bytes.data, record.bytes.size, hash);
        if (any_elsewhere)
            hash = hash_values(source, &record, is_elsewhere, values, hash);
    }
    stream_close(cursor.stream);
    pool_free(&pool);
    return hash;
}

uint64_t store_hash(SampleStore *store)
{
    if (store->hashed)
        return store->hash;
    if (store->columns) {
        for (size_t i = 0; i < store->feed_count; i++) {
            size_t bytes = store->rows * feed_sample_bytes(&store->feeds[i]);
            store->hash = hash_bytes(store->columns[i].data, bytes, store->hash);
        }
    } else {
        for (size_t i = 0; i < store->source_count; i++)
            store->hash = hash_source(store->sources[i], store->feed_count, store->hash);
    }
    store->hashed = true;
    return store->hash;
}
