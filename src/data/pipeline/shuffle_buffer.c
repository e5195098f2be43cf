#include "data/pipeline/shuffle_buffer.h"

#include <malloc.h>
#include <stdlib.h>

struct ShuffleBuffer {
    MemoryPool pool;
    DataSource *const *sources;
    size_t source_count;
    SampleOrder order;
    const atomic_bool *stop;
    SourceCursor *cursors;
    RawRecord *records;
    RawSample **ring; /* position p is at p % order.buffer_size */
    RowSet kept;      /* of the samples in the order of reading; the others are null in the ring */
    size_t row;       /* the next one of the files */
    size_t read, drawn;
    Error failure;
};

static bool is_wanted(const SampleOrder *order, size_t position)
{
    const DataPass *pass = &order->pass;
    if (position < pass->skip)
        return false;
    BatchPart part = order_batch_part(order, position - (position - pass->skip) % pass->batch_size);
    return position >= part.first && position < part.end;
}

/* Shuffles the samples' numbers ahead of time, to learn which of them will fall to this part. */
static RowSet find_kept_samples(MemoryPool *pool, const SampleOrder *order)
{
    size_t count = order->rows.count;
    RowSet kept = row_set_all(count);
    if (order->pass.parts == 1 || order->buffer_size <= 1)
        return kept;
    uint32_t *ring = memory_new(order->buffer_size, sizeof *ring);
    for (size_t position = 0, read = 0; position < count; position++) {
        for (; read < size_min(position + order->buffer_size, count); read++)
            ring[read % order->buffer_size] = (uint32_t)read;
        uint32_t *drawn = &ring[order_draw(order, position) % order->buffer_size];
        if (!is_wanted(order, position))
            row_set_remove(pool, &kept, *drawn);
        *drawn = ring[position % order->buffer_size];
    }
    free(ring);
    return kept;
}

ShuffleBuffer *shuffle_buffer_open(DataSource *const *sources, size_t source_count,
                                   const SampleOrder *order, const atomic_bool *stop, Error *error)
{
    size_t bytes = sizeof(RawSample);
    for (size_t i = 0; i < source_count; i++)
        bytes += sizeof(RawRecord) + sources[i]->bytes / sources[i]->rows;
    if (!memory_check(size_mul(bytes, divide_up(order->buffer_size, order->pass.parts)),
                      "the shuffle buffer", error)) {
        error_append(error, "; lower data.pipeline.shuffle_buffer");
        return NULL;
    }
    ShuffleBuffer *buffer = memory_new(1, sizeof *buffer);
    *buffer = (ShuffleBuffer){
        .sources = sources, .source_count = source_count, .order = *order, .stop = stop};
    buffer->cursors = pool_alloc(&buffer->pool, source_count, sizeof(SourceCursor));
    buffer->records = pool_alloc(&buffer->pool, source_count, sizeof(RawRecord));
    buffer->ring = pool_alloc(&buffer->pool, order->buffer_size, sizeof *buffer->ring);
    buffer->kept = find_kept_samples(&buffer->pool, order);
    return buffer;
}

void shuffle_buffer_close(ShuffleBuffer *buffer)
{
    for (size_t i = 0; i < buffer->order.buffer_size; i++)
        free(buffer->ring[i]);
    for (size_t i = 0; i < buffer->source_count; i++)
        stream_close(buffer->cursors[i].stream);
    pool_free(&buffer->pool);
#ifdef __GLIBC__
    if (buffer->order.buffer_size > 1)
        malloc_trim(0); /* the next pass may fill its buffer from another arena */
#endif
    free(buffer);
}

static bool read_row(ShuffleBuffer *buffer, Error *error)
{
    if (atomic_load_explicit(buffer->stop, memory_order_relaxed))
        return fail(error, STATUS_DATA, "the pass was abandoned");
    for (size_t i = 0; i < buffer->source_count; i++) {
        const DataSource *source = buffer->sources[i];
        if (!source_next(source, &buffer->cursors[i], &buffer->records[i], error))
            return false;
        if (buffer->cursors[i].ended)
            return fail(error, STATUS_DATA, "%s changed while in use: it has %zu samples, not %zu",
                        source->path, buffer->row, source->rows);
    }
    buffer->row++;
    return true;
}

/* Reusing the memory of an earlier sample keeps it in one of malloc's arenas. Otherwise each reader
 * thread's arena would come to hold much of the buffer. */
static void copy_row(const ShuffleBuffer *buffer, RawSample **slot)
{
    size_t head = sizeof(RawSample) + buffer->source_count * sizeof(RawRecord), size = head;
    for (size_t i = 0; i < buffer->source_count; i++)
        size += buffer->records[i].bytes.size;
    RawSample *sample = memory_resize(*slot, size, 1);
    *slot = sample;
    sample->row = buffer->row - 1;
    char *bytes = (char *)sample + head;
    for (size_t i = 0; i < buffer->source_count; i++) {
        const RawRecord *record = &buffer->records[i];
        sample->records[i] = *record;
        sample->records[i].bytes.data = memcpy(bytes, record->bytes.data, record->bytes.size);
        bytes += record->bytes.size;
    }
}

static bool fill(ShuffleBuffer *buffer, Error *error)
{
    const SampleOrder *order = &buffer->order;
    while (buffer->read < size_min(buffer->drawn + order->buffer_size, order->rows.count)) {
        if (!read_row(buffer, error))
            return false;
        if (!row_set_has(&order->rows, buffer->row - 1))
            continue;
        RawSample **slot = &buffer->ring[buffer->read % order->buffer_size];
        if (row_set_has(&buffer->kept, buffer->read)) {
            copy_row(buffer, slot);
        } else {
            free(*slot);
            *slot = NULL;
        }
        buffer->read++;
    }
    return true;
}

static void exchange(RawSample **a, RawSample **b)
{
    RawSample *held = *a;
    *a = *b;
    *b = held;
}

bool shuffle_buffer_draw(ShuffleBuffer *buffer, RawSample **sample, Error *error)
{
    const SampleOrder *order = &buffer->order;
    while (buffer->failure.status == STATUS_OK) {
        if (!fill(buffer, &buffer->failure))
            break;
        size_t position = buffer->drawn++;
        RawSample **front = &buffer->ring[position % order->buffer_size];
        exchange(front, &buffer->ring[order_draw(order, position) % order->buffer_size]);
        if (is_wanted(order, position)) {
            exchange(front, sample);
            return true;
        }
    }
    *error = buffer->failure;
    return false;
}
