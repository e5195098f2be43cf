#include "data/pipeline/footprint.h"

#include "base/os/pipe.h"
#include "base/text/format.h"
#include "data/pipeline/windows.h"

/* Data that is stored in no more than this is shuffled whole, unless the spec says otherwise. */
#define WHOLE_SHUFFLE_BYTES ((size_t)2 << 30)

enum {
    SHUFFLE_BYTES = 32 << 20, /* of the shuffle buffer for larger data */
    SHUFFLE_OVERHEAD = 64,    /* of a record in it */
    MIN_SHUFFLED = 16,        /* samples in it, however large they are */
    ALWAYS_HELD = 2 << 20,    /* bytes of samples, since a stream would take as much */
};

static size_t flat_buffer_size(const SampleStore *store)
{
    return size_max(SHUFFLE_BYTES / size_max(store->record_bytes, 1), MIN_SHUFFLED);
}

size_t store_usual_buffer_size(const SampleStore *store)
{
    return store->streams ? flat_buffer_size(store) : store->rows;
}

static bool has_cache_file(const PipelineSpec *pipeline)
{
    return pipeline->cache && !text_equal(pipeline->cache, "memory");
}

size_t store_buffer_size(const SampleStore *store)
{
    const PipelineSpec *pipeline = &store->pipeline;
    if (pipeline->shuffle_buffer > 0)
        return (size_t)pipeline->shuffle_buffer;
    if (pipeline->stream_is_set || has_cache_file(pipeline))
        return store_usual_buffer_size(store);
    bool is_huge = size_mul(store->rows, store->stored_bytes) > WHOLE_SHUFFLE_BYTES;
    return is_huge ? flat_buffer_size(store) : store->rows;
}

static size_t decoded_bytes(const SampleStore *store)
{
    return size_mul(store->rows, store_sample_bytes(store));
}

static bool fits(const SampleStore *store, const DataRequest *request, const MemoryBudget *budget)
{
    size_t bytes = decoded_bytes(store);
    if (bytes <= ALWAYS_HELD)
        return true;
    /* Each row has its turn in a pass, and may have its class. */
    bytes = size_add(bytes, pool_bytes(&store->pool) + 2 * sizeof(uint32_t) * store->rows);
    MemoryBudget later = *budget;
    if (request->forecast.bytes)
        budget_add(&later, MEMORY_WORKING,
                   request->forecast.bytes(request->forecast.context, store->rows));
    return bytes <= budget_spare(&later, MEMORY_DATA);
}

bool store_choose_to_stream(SampleStore *store, const DataRequest *request, Error *error)
{
    const PipelineSpec *pipeline = &store->pipeline;
    for (size_t i = 0; request->budget && i < store->source_count; i++)
        budget_add(request->budget, MEMORY_DATA, pipe_bytes(store->sources[i]->path));
    MemoryBudget budget =
        request->budget ? *request->budget : budget_open(machine_memory_limits(), 1, 1);
    if (store_has_windows(store)) {
        if (pipeline->stream || has_cache_file(pipeline))
            return fail(error, STATUS_USAGE,
                        "%s: windows are cut from rows in memory, which holds each row once; "
                        "remove data.pipeline.%s",
                        store->sources[0]->path, pipeline->stream ? "stream" : "cache");
    } else if (pipeline->stream_is_set) {
        store->streams = pipeline->stream;
    } else if (pipeline->cache) {
        store->streams = has_cache_file(pipeline);
    } else if (request->must_stream) {
        store->streams = true;
    } else if (!fits(store, request, &budget)) {
        store->streams = true;
        notice_note(request->notices,
                    "streaming %s, whose %s do not fit in the memory that is left",
                    store->sources[0]->path, format_bytes(decoded_bytes(store)).text);
    }
    for (size_t i = 0; i < store->source_count; i++)
        store->stored_bytes += store->sources[i]->bytes / store->rows;
    store->record_bytes = store->stored_bytes + store->source_count * SHUFFLE_OVERHEAD;
    store->buffer_size = store_buffer_size(store);

    store->held_bytes = store_holds_samples(store) ? decoded_bytes(store) : 0;
    budget_add(&budget, MEMORY_DATA, store->held_bytes);
    return budget_check(&budget, error);
}

void store_enter_in_budget(SampleStore *store, MemoryBudget *budget)
{
    /* Numbers that turned out to be bytes fill only a part of the room that they were given. */
    size_t room = store->held_bytes;
    store->held_bytes = store->columns ? decoded_bytes(store) : 0;
    store->table_bytes = size_sub(pool_bytes(&store->pool), room);
    if (!budget)
        return;
    budget->unfilled += size_sub(room, store->held_bytes);
    budget_add(budget, MEMORY_DATA, store->held_bytes);
    budget_add(budget, MEMORY_TABLES, store->table_bytes);
}
