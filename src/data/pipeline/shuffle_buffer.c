#include "data/pipeline/shuffle_buffer.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    MALLOC_OVERHEAD = 16,
    MOST_READINGS = 64, /* of the files in one pass */
};

#define NO_TURN UINT32_MAX

struct ShuffleBuffer {
    MemoryPool pool;
    DataSource *const *sources;
    size_t source_count;
    SampleOrder order;
    const atomic_bool *stop;
    SourceCursor *cursors;
    RawRecord *records;
    RawSample **ring; /* position p is at p % ring_size */
    size_t ring_size;
    RowSet kept; /* of the samples in the order of reading; the others are null in the ring */
    size_t row;  /* the next one of the files */
    size_t read, drawn;
    /* With order.most_held: when each row of the files is yielded, and how many rows are. */
    uint32_t *turns;
    size_t turn_count;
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

static void find_turns(ShuffleBuffer *buffer)
{
    const SampleOrder *order = &buffer->order;
    uint32_t *index = memory_new(order->rows.count, sizeof *index);
    order_arrange(order, index);
    buffer->turns = pool_alloc(&buffer->pool, order->rows.end, sizeof *buffer->turns);
    for (size_t row = 0; row < order->rows.end; row++)
        buffer->turns[row] = NO_TURN;
    for (size_t position = 0; position < order->rows.count; position++)
        if (is_wanted(order, position))
            buffer->turns[index[position]] = (uint32_t)buffer->turn_count++;
    free(index);
}

static size_t sample_bytes(DataSource *const *sources, size_t source_count)
{
    size_t bytes = sizeof(RawSample *) + MALLOC_OVERHEAD + sizeof(RawSample);
    for (size_t i = 0; i < source_count; i++)
        bytes += sizeof(RawRecord) + sources[i]->bytes / sources[i]->rows;
    return bytes;
}

static size_t whole_buffer_samples(const SampleOrder *order)
{
    return divide_up(order->buffer_size, order->pass.parts);
}

size_t shuffle_buffer_fit(DataSource *const *sources, size_t source_count, SampleOrder *order,
                          size_t room)
{
    size_t each = sample_bytes(sources, source_count);
    size_t whole = size_mul(each, whole_buffer_samples(order));
    order->most_held = 0;
    if (whole <= room)
        return whole;
    /* Samples differ in size, and malloc leaves gaps between them, so some room stays free. */
    size_t tables = (order->rows.end + order->rows.count) * sizeof(uint32_t);
    size_t samples = divide_up(order->rows.count, order->pass.parts);
    size_t most = size_max(size_sub(room, tables) / each * 3 / 4, 1);
    size_t readings = size_min(divide_up(samples, most), MOST_READINGS);
    size_t held = divide_up(samples, readings);
    size_t in_parts = size_add(size_mul(each, held), tables);
    if (in_parts >= whole)
        return whole;
    order->most_held = held;
    return in_parts;
}

ShuffleBuffer *shuffle_buffer_open(DataSource *const *sources, size_t source_count,
                                   const SampleOrder *order, const atomic_bool *stop, Error *error)
{
    size_t held = order->most_held ? order->most_held : whole_buffer_samples(order);
    if (!memory_check(size_mul(sample_bytes(sources, source_count), held), "the shuffle buffer",
                      error)) {
        error_append(error, "; lower data.pipeline.shuffle_buffer");
        return NULL;
    }
    ShuffleBuffer *buffer = memory_new(1, sizeof *buffer);
    *buffer = (ShuffleBuffer){
        .sources = sources, .source_count = source_count, .order = *order, .stop = stop};
    buffer->cursors = pool_alloc(&buffer->pool, source_count, sizeof(SourceCursor));
    buffer->records = pool_alloc(&buffer->pool, source_count, sizeof(RawRecord));
    buffer->ring_size = order->most_held ? order->most_held : order->buffer_size;
    buffer->ring = pool_alloc(&buffer->pool, buffer->ring_size, sizeof *buffer->ring);
    if (order->most_held)
        find_turns(buffer);
    else
        buffer->kept = find_kept_samples(&buffer->pool, order);
    return buffer;
}

static void rewind_sources(ShuffleBuffer *buffer)
{
    for (size_t i = 0; i < buffer->source_count; i++) {
        stream_close(buffer->cursors[i].stream);
        buffer->cursors[i] = (SourceCursor){0};
    }
    buffer->row = 0;
}

void shuffle_buffer_close(ShuffleBuffer *buffer)
{
    for (size_t i = 0; i < buffer->ring_size; i++)
        free(buffer->ring[i]);
    rewind_sources(buffer);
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

/* Reads the files from their start, for the samples whose turns come next. */
static bool fill_next_part(ShuffleBuffer *buffer, Error *error)
{
    size_t first = buffer->drawn, count = size_min(buffer->ring_size, buffer->turn_count - first);
    rewind_sources(buffer);
    while (buffer->read < first + count) {
        if (!read_row(buffer, error))
            return false;
        size_t turn = buffer->turns[buffer->row - 1];
        if (turn < first || turn >= first + count)
            continue;
        copy_row(buffer, &buffer->ring[turn - first]);
        buffer->read++;
    }
    return true;
}

static bool draw_from_part(ShuffleBuffer *buffer, RawSample **sample, Error *error)
{
    if (buffer->failure.status == STATUS_OK && buffer->drawn == buffer->read)
        fill_next_part(buffer, &buffer->failure);
    if (buffer->failure.status != STATUS_OK) {
        *error = buffer->failure;
        return false;
    }
    exchange(&buffer->ring[buffer->drawn++ % buffer->ring_size], sample);
    return true;
}

bool shuffle_buffer_draw(ShuffleBuffer *buffer, RawSample **sample, Error *error)
{
    const SampleOrder *order = &buffer->order;
    if (order->most_held)
        return draw_from_part(buffer, sample, error);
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
