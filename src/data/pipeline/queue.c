#include "data/pipeline/queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "data/pipeline/shuffle_buffer.h"
#include "data/pipeline/watch.h"

enum { MAX_CHUNK = 64, CHUNK_BYTES = 256 << 10, READER_STACK = 512 << 10 };

typedef struct QueueSlot {
    uint32_t row;
    SampleFault *fault;
    bool decoded; /* under `lock`, until `ready` passes it */
} QueueSlot;

struct SampleQueue {
    MemoryPool pool;
    QueuePlan plan;
    size_t total;    /* samples that this part of the pass has */
    size_t chunk;    /* samples that a thread takes at once */
    size_t capacity; /* sample n of the pass has slot n % capacity */
    QueueSlot *slots;
    Column *columns;
    uint32_t *index, *ids;
    pthread_t *threads;
    size_t thread_count;
    atomic_bool stop;

    pthread_mutex_t buffer_lock; /* taken before `lock` */
    ShuffleBuffer *buffer;

    pthread_mutex_t lock;
    pthread_cond_t has_room, has_samples;
    /* Counts of samples: released <= ready <= claimed. The consumer has or awaits those from
     * `released` to `taken`. */
    size_t released, taken, ready, claimed;
};

static void *slot_memory(const SampleQueue *queue, size_t slot, const PortFeed *feed)
{
    return (char *)queue->columns[feed->column].data + slot * feed_sample_bytes(feed);
}

static bool decode_record(const SampleQueue *queue, const DataSource *source,
                          const RawRecord *record, size_t slot, RawValue *values, Error *error)
{
    const bool *wanted = queue->plan.wanted;
    MemoryPool scratch = {0};
    bool ok = source->format->pick(source, record, wanted, &scratch, values, error);
    for (size_t i = 0; ok && i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        if (!wanted[feed->column])
            continue;
        ok = feed_convert(feed, values[feed->column], record->row, &scratch,
                          slot_memory(queue, slot, feed), error);
        if (!watch_check_image(feed, record->row, values[feed->column], error))
            ok = false;
    }
    pool_free(&scratch);
    if (!ok)
        source_locate_error(source, record, error);
    return ok;
}

static void set_fault(QueueSlot *slot, const Error *error, bool is_local)
{
    slot->fault = memory_new(1, sizeof *slot->fault);
    *slot->fault = (SampleFault){.error = *error, .is_local = is_local};
}

static void decode(SampleQueue *queue, const RawSample *sample, size_t slot, RawValue *values)
{
    Error error;
    queue->slots[slot].row = (uint32_t)sample->row;
    for (size_t i = 0; i < queue->plan.source_count; i++) {
        if (!decode_record(queue, queue->plan.sources[i], &sample->records[i], slot, values,
                           &error)) {
            set_fault(&queue->slots[slot], &error, error.status == STATUS_DATA);
            return;
        }
    }
}

/* Waits for free slots, and returns how many it took; none if the thread should end. */
static size_t claim(SampleQueue *queue, size_t *first)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->stop && queue->claimed < queue->total &&
           queue->claimed - queue->released == queue->capacity)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    size_t limit = size_min(queue->released + queue->capacity, queue->total);
    size_t count = queue->stop ? 0 : size_min(queue->chunk, limit - queue->claimed);
    *first = queue->claimed;
    queue->claimed += count;
    pthread_mutex_unlock(&queue->lock);
    return count;
}

static void publish(SampleQueue *queue, size_t first, size_t count)
{
    pthread_mutex_lock(&queue->lock);
    for (size_t i = first; i < first + count; i++)
        queue->slots[i % queue->capacity].decoded = true;
    for (; queue->slots[queue->ready % queue->capacity].decoded; queue->ready++)
        queue->slots[queue->ready % queue->capacity].decoded = false;
    if (queue->ready >= queue->taken)
        pthread_cond_signal(&queue->has_samples);
    pthread_mutex_unlock(&queue->lock);
}

static size_t draw_chunk(SampleQueue *queue, RawSample **samples, size_t *first)
{
    pthread_mutex_lock(&queue->buffer_lock);
    size_t count = claim(queue, first);
    for (size_t i = 0; i < count; i++) {
        Error error;
        QueueSlot *slot = &queue->slots[(*first + i) % queue->capacity];
        free(slot->fault);
        slot->fault = NULL;
        if (!shuffle_buffer_draw(queue->buffer, &samples[i], &error))
            set_fault(slot, &error, false);
    }
    pthread_mutex_unlock(&queue->buffer_lock);
    return count;
}

static void *read_samples(void *argument)
{
    SampleQueue *queue = argument;
    RawValue *values = memory_new(queue->plan.column_count, sizeof *values);
    RawSample *samples[MAX_CHUNK] = {0};
    for (;;) {
        size_t first;
        size_t count = draw_chunk(queue, samples, &first);
        if (!count)
            break;
        for (size_t i = 0; i < count; i++) {
            size_t slot = (first + i) % queue->capacity;
            if (!queue->slots[slot].fault)
                decode(queue, samples[i], slot, values);
        }
        publish(queue, first, count);
    }
    for (size_t i = 0; i < MAX_CHUNK; i++)
        free(samples[i]);
    free(values);
    return NULL;
}

/* Sets the total, and returns the most samples that one batch can have. */
static size_t count_samples(SampleQueue *queue)
{
    const SampleOrder *order = &queue->plan.order;
    size_t largest = 0;
    for (size_t start = order->pass.skip; start < order->rows.count;) {
        BatchPart part = order_batch_part(order, start);
        queue->total += part.end - part.first;
        largest = size_max(largest, part.end - part.first);
        start += part.rows;
    }
    return largest;
}

static bool make_slots(SampleQueue *queue, Error *error)
{
    const QueuePlan *plan = &queue->plan;
    size_t batch = count_samples(queue), sample_bytes = 0;
    queue->capacity = size_max(size_min(size_add(batch, plan->ahead), queue->total), 1);
    queue->columns = pool_alloc(&queue->pool, plan->column_count, sizeof(Column));
    for (size_t s = 0; s < plan->source_count; s++) {
        for (size_t f = 0; f < plan->sources[s]->feed_count; f++) {
            const PortFeed *feed = plan->sources[s]->feeds[f];
            if (!plan->wanted[feed->column])
                continue;
            size_t bytes = size_mul(queue->capacity, feed_sample_bytes(feed));
            void *data = pool_alloc_large(&queue->pool, bytes, "the queue of samples", error);
            if (!data)
                return false;
            queue->columns[feed->column] =
                (Column){.data = data, .dtype = feed->dtype, .size = shape_size(feed->port.shape)};
            sample_bytes += feed_sample_bytes(feed);
        }
    }
    queue->slots = pool_alloc(&queue->pool, queue->capacity, sizeof(QueueSlot));
    queue->index = pool_alloc(&queue->pool, batch, sizeof *queue->index);
    queue->ids = pool_alloc(&queue->pool, batch, sizeof *queue->ids);
    /* Large enough to make the locks cheap, and small enough to leave every thread some work. */
    size_t chunk =
        size_min(CHUNK_BYTES / size_max(sample_bytes, 1), queue->capacity / (2 * plan->threads));
    queue->chunk = size_max(size_min(chunk, MAX_CHUNK), 1);
    return true;
}

/* The result does not depend on how many threads there are, so one is enough. */
static bool start_threads(SampleQueue *queue, Error *error)
{
    size_t count = size_min(queue->plan.threads, queue->total);
    queue->threads = pool_alloc(&queue->pool, count, sizeof *queue->threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, READER_STACK);
    int cause = 0;
    while (queue->thread_count < count && !cause) {
        cause =
            pthread_create(&queue->threads[queue->thread_count], &attributes, read_samples, queue);
        if (!cause)
            queue->thread_count++;
    }
    pthread_attr_destroy(&attributes);
    if (cause && !queue->thread_count)
        return fail(error, STATUS_RESOURCE, "cannot start a thread to read data: %s",
                    strerror(cause));
    return true;
}

static bool start_reading(SampleQueue *queue, Error *error)
{
    const QueuePlan *plan = &queue->plan;
    queue->buffer =
        shuffle_buffer_open(plan->sources, plan->source_count, &plan->order, &queue->stop, error);
    if (!queue->buffer)
        return false;
    if (!make_slots(queue, error))
        return false;
    return start_threads(queue, error);
}

SampleQueue *queue_start(const QueuePlan *plan, Error *error)
{
    SampleQueue *queue = memory_new(1, sizeof *queue);
    queue->plan = *plan;
    pthread_mutex_init(&queue->buffer_lock, NULL);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_room, NULL);
    pthread_cond_init(&queue->has_samples, NULL);
    if (start_reading(queue, error))
        return queue;
    queue_stop(queue);
    return NULL;
}

void queue_stop(SampleQueue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    queue->stop = true;
    pthread_cond_broadcast(&queue->has_room);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i], NULL);
    for (size_t i = 0; queue->slots && i < queue->capacity; i++)
        free(queue->slots[i].fault);
    if (queue->buffer)
        shuffle_buffer_close(queue->buffer);
    pthread_cond_destroy(&queue->has_samples);
    pthread_cond_destroy(&queue->has_room);
    pthread_mutex_destroy(&queue->lock);
    pthread_mutex_destroy(&queue->buffer_lock);
    pool_free(&queue->pool);
    free(queue);
}

QueuedBatch queue_take(SampleQueue *queue, size_t rows)
{
    pthread_mutex_lock(&queue->lock);
    /* Near the end of a pass, the queue is full once it holds all that is left. */
    size_t room = size_min(queue->released + queue->capacity, queue->total) - queue->taken;
    double fraction_full = room ? (double)(queue->ready - queue->taken) / (double)room : 1;
    queue->released = queue->taken;
    queue->taken += rows;
    pthread_cond_signal(&queue->has_room); /* only the holder of buffer_lock waits for it */
    while (queue->ready < queue->taken)
        pthread_cond_wait(&queue->has_samples, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < rows; i++) {
        queue->index[i] = (uint32_t)((queue->released + i) % queue->capacity);
        queue->ids[i] = queue->slots[queue->index[i]].row;
    }
    return (QueuedBatch){
        .batch = {.rows = rows, .columns = queue->columns, .index = queue->index},
        .ids = queue->ids,
        .fraction_full = fraction_full,
    };
}

const SampleFault *queue_fault(const SampleQueue *queue, size_t sample)
{
    return queue->slots[queue->index[sample]].fault;
}
