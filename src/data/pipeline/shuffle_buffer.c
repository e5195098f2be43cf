#include "data/pipeline/shuffle_buffer.h"

#include <malloc.h>
#include <stdlib.h>

struct Window {
    MemoryPool pool;
    Source *const *sources;
    size_t source_count;
    Order order;
    const atomic_bool *stop;
    Cursor *cursors;
    RawRecord *records;
    RawSample **ring; /* position p is at p % order.window */
    Selection kept;   /* of the samples in the order of reading; the others are null in the ring */
    size_t row;       /* the next one of the files */
    size_t read, drawn;
    Error failure;
};

static bool is_wanted(const Order *order, size_t position)
{
    const Pass *pass = &order->pass;
    if (position < pass->skip)
        return false;
    Share share = order_share(order, position - (position - pass->skip) % pass->batch_size);
    return position >= share.first && position < share.end;
}

/* Shuffles the samples' numbers ahead of time, to learn which of them will fall to this part. */
static Selection foresee(MemoryPool *pool, const Order *order)
{
    size_t count = order->rows.count;
    Selection kept = {.end = count, .count = count};
    if (order->pass.parts == 1 || order->window <= 1)
        return kept;
    uint32_t *ring = memory_new(order->window, sizeof *ring);
    for (size_t position = 0, read = 0; position < count; position++) {
        for (; read < size_min(position + order->window, count); read++)
            ring[read % order->window] = (uint32_t)read;
        uint32_t *drawn = &ring[order_draw(order, position) % order->window];
        if (!is_wanted(order, position))
            selection_remove(pool, &kept, *drawn);
        *drawn = ring[position % order->window];
    }
    free(ring);
    return kept;
}

Window *window_open(Source *const *sources, size_t source_count, const Order *order,
                    const atomic_bool *stop, Error *error)
{
    size_t bytes = sizeof(RawSample);
    for (size_t i = 0; i < source_count; i++)
        bytes += sizeof(RawRecord) + sources[i]->bytes / sources[i]->rows;
    if (!memory_check(size_mul(bytes, divide_up(order->window, order->pass.parts)),
                      "the shuffle buffer", error)) {
        error_append(error, "; lower data.pipeline.shuffle_buffer");
        return NULL;
    }
    Window *window = memory_new(1, sizeof *window);
    *window =
        (Window){.sources = sources, .source_count = source_count, .order = *order, .stop = stop};
    window->cursors = pool_alloc(&window->pool, source_count, sizeof(Cursor));
    window->records = pool_alloc(&window->pool, source_count, sizeof(RawRecord));
    window->ring = pool_alloc(&window->pool, order->window, sizeof *window->ring);
    window->kept = foresee(&window->pool, order);
    return window;
}

void window_close(Window *window)
{
    for (size_t i = 0; i < window->order.window; i++)
        free(window->ring[i]);
    for (size_t i = 0; i < window->source_count; i++)
        stream_close(window->cursors[i].stream);
    pool_free(&window->pool);
#ifdef __GLIBC__
    if (window->order.window > 1)
        malloc_trim(0); /* the next pass may fill its window from another arena */
#endif
    free(window);
}

static bool read_row(Window *window, Error *error)
{
    if (atomic_load_explicit(window->stop, memory_order_relaxed))
        return fail(error, STATUS_DATA, "the pass was abandoned");
    for (size_t i = 0; i < window->source_count; i++) {
        const Source *source = window->sources[i];
        if (!source_next(source, &window->cursors[i], &window->records[i], error))
            return false;
        if (window->cursors[i].ended)
            return fail(error, STATUS_DATA, "%s changed while in use: it has %zu samples, not %zu",
                        source->path, window->row, source->rows);
    }
    window->row++;
    return true;
}

/* Reusing the memory of an earlier sample keeps it in one of malloc's arenas. Otherwise each reader
 * thread's arena would come to hold much of the window. */
static void copy_row(const Window *window, RawSample **slot)
{
    size_t head = sizeof(RawSample) + window->source_count * sizeof(RawRecord), size = head;
    for (size_t i = 0; i < window->source_count; i++)
        size += window->records[i].bytes.size;
    RawSample *sample = *slot = memory_resize(*slot, size, 1);
    sample->row = window->row - 1;
    char *bytes = (char *)sample + head;
    for (size_t i = 0; i < window->source_count; i++) {
        const RawRecord *record = &window->records[i];
        sample->records[i] = *record;
        sample->records[i].bytes.data = memcpy(bytes, record->bytes.data, record->bytes.size);
        bytes += record->bytes.size;
    }
}

static bool fill(Window *window, Error *error)
{
    const Order *order = &window->order;
    while (window->read < size_min(window->drawn + order->window, order->rows.count)) {
        if (!read_row(window, error))
            return false;
        if (!selection_has(&order->rows, window->row - 1))
            continue;
        RawSample **slot = &window->ring[window->read % order->window];
        if (selection_has(&window->kept, window->read++)) {
            copy_row(window, slot);
        } else {
            free(*slot);
            *slot = NULL;
        }
    }
    return true;
}

static void exchange(RawSample **a, RawSample **b)
{
    RawSample *held = *a;
    *a = *b;
    *b = held;
}

bool window_draw(Window *window, RawSample **sample, Error *error)
{
    const Order *order = &window->order;
    while (!window->failure.status && fill(window, &window->failure)) {
        size_t position = window->drawn++;
        RawSample **front = &window->ring[position % order->window];
        exchange(front, &window->ring[order_draw(order, position) % order->window]);
        if (is_wanted(order, position)) {
            exchange(front, sample);
            return true;
        }
    }
    *error = window->failure;
    return false;
}
