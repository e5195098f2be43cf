#include "data/pipeline/queue.h"

#include <pthread.h>
#include <stdlib.h>

#include "data/pipeline/shuffle_buffer.h"
#include "data/sources/feed.h"

enum { MAX_CHUNK = 64, CHUNK_BYTES = 256 << 10, READER_STACK = 512 << 10 };

typedef struct Slot {
    uint32_t row;
    Fault *fault;
    bool decoded; /* under `lock`, until `ready` passes it */
} Slot;

struct Queue {
    MemoryPool pool;
    QueuePlan plan;
    size_t total;    /* samples that this part of the pass has */
    size_t chunk;    /* samples that a thread takes at once */
    size_t capacity; /* sample n of the pass has slot n % capacity */
    Slot *slots;
    Column *columns;
    uint32_t *index, *ids;
    pthread_t *threads;
    size_t thread_count;
    atomic_bool stop;

    pthread_mutex_t window_lock; /* taken before `lock` */
    Window *window;

    pthread_mutex_t lock;
    pthread_cond_t has_room, has_samples;
    /* Counts of samples: released <= ready <= claimed. The consumer has or awaits those from
     * `released` to `taken`. */
    size_t released, taken, ready, claimed;
};

static void *slot_memory(const Queue *queue, size_t slot, const Feed *feed)
{
    return (char *)queue->columns[feed->column].data + slot * feed_sample_bytes(feed);
}

static bool decode_record(const Queue *queue, const Source *source, const RawRecord *record,
                          size_t slot, Value *values, Error *error)
{
    const bool *wanted = queue->plan.wanted;
    MemoryPool scratch = {0};
    bool ok = source->format->pick(source, record, wanted, &scratch, values, error);
    for (size_t i = 0; ok && i < source->feed_count; i++) {
        const Feed *feed = source->feeds[i];
        ok = !wanted[feed->column] || feed_convert(feed, values[feed->column], &scratch,
                                                   slot_memory(queue, slot, feed), error);
    }
    pool_free(&scratch);
    if (!ok)
        source_blame(source, record, error);
    return ok;
}

static void set_fault(Slot *slot, const Error *error, bool is_local)
{
    slot->fault = memory_new(1, sizeof *slot->fault);
    *slot->fault = (Fault){*error, is_local};
}

static void decode(Queue *queue, const RawSample *sample, size_t slot, Value *values)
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
static size_t claim(Queue *queue, size_t *first)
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

static void publish(Queue *queue, size_t first, size_t count)
{
    pthread_mutex_lock(&queue->lock);
    for (size_t i = first; i < first + count; i++)
        queue->slots[i % queue->capacity].decoded = true;
    while (queue->slots[queue->ready % queue->capacity].decoded)
        queue->slots[queue->ready++ % queue->capacity].decoded = false;
    if (queue->ready >= queue->taken)
        pthread_cond_signal(&queue->has_samples);
    pthread_mutex_unlock(&queue->lock);
}

static size_t draw_chunk(Queue *queue, RawSample **samples, size_t *first)
{
    pthread_mutex_lock(&queue->window_lock);
    size_t count = claim(queue, first);
    for (size_t i = 0; i < count; i++) {
        Error error;
        Slot *slot = &queue->slots[(*first + i) % queue->capacity];
        free(slot->fault);
        slot->fault = NULL;
        if (!window_draw(queue->window, &samples[i], &error))
            set_fault(slot, &error, false);
    }
    pthread_mutex_unlock(&queue->window_lock);
    return count;
}

static void *read_samples(void *argument)
{
    Queue *queue = argument;
    Value *values = memory_new(queue->plan.column_count, sizeof *values);
    RawSample *samples[MAX_CHUNK] = {0};
    for (size_t first, count; (count = draw_chunk(queue, samples, &first));) {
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

/* Sets the total, and returns the most samples that one delivery can have. */
static size_t count_samples(Queue *queue)
{
    const Order *order = &queue->plan.order;
    size_t largest = 0;
    for (size_t start = order->pass.skip; start < order->rows.count;) {
        Share share = order_share(order, start);
        queue->total += share.end - share.first;
        largest = size_max(largest, share.end - share.first);
        start += share.rows;
    }
    return largest;
}

static bool make_slots(Queue *queue, Error *error)
{
    const QueuePlan *plan = &queue->plan;
    size_t batch = count_samples(queue), sample_bytes = 0;
    queue->capacity = size_max(size_min(size_add(batch, plan->ahead), queue->total), 1);
    queue->columns = pool_alloc(&queue->pool, plan->column_count, sizeof(Column));
    for (size_t s = 0; s < plan->source_count; s++) {
        for (size_t f = 0; f < plan->sources[s]->feed_count; f++) {
            const Feed *feed = plan->sources[s]->feeds[f];
            if (!plan->wanted[feed->column])
                continue;
            size_t bytes = size_mul(queue->capacity, feed_sample_bytes(feed));
            void *data = pool_alloc_large(&queue->pool, bytes, "the queue of samples", error);
            if (!data)
                return false;
            queue->columns[feed->column] =
                (Column){data, feed->dtype, shape_size(feed->port.shape)};
            sample_bytes += feed_sample_bytes(feed);
        }
    }
    queue->slots = pool_alloc(&queue->pool, queue->capacity, sizeof(Slot));
    queue->index = pool_alloc(&queue->pool, batch, sizeof *queue->index);
    queue->ids = pool_alloc(&queue->pool, batch, sizeof *queue->ids);
    /* Large enough to make the locks cheap, and small enough to leave every thread some work. */
    size_t chunk =
        size_min(CHUNK_BYTES / size_max(sample_bytes, 1), queue->capacity / (2 * plan->threads));
    queue->chunk = size_max(size_min(chunk, MAX_CHUNK), 1);
    return true;
}

/* The result does not depend on how many threads there are, so one is enough. */
static bool start_threads(Queue *queue, Error *error)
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
        queue->thread_count += !cause;
    }
    pthread_attr_destroy(&attributes);
    return queue->thread_count || !cause ||
           fail(error, STATUS_RESOURCE, "cannot start a thread to read data: %s", strerror(cause));
}

Queue *queue_start(const QueuePlan *plan, Error *error)
{
    Queue *queue = memory_new(1, sizeof *queue);
    queue->plan = *plan;
    pthread_mutex_init(&queue->window_lock, NULL);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_room, NULL);
    pthread_cond_init(&queue->has_samples, NULL);
    queue->window =
        window_open(plan->sources, plan->source_count, &plan->order, &queue->stop, error);
    if (queue->window && make_slots(queue, error) && start_threads(queue, error))
        return queue;
    queue_stop(queue);
    return NULL;
}

void queue_stop(Queue *queue)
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
    if (queue->window)
        window_close(queue->window);
    pthread_cond_destroy(&queue->has_samples);
    pthread_cond_destroy(&queue->has_room);
    pthread_mutex_destroy(&queue->lock);
    pthread_mutex_destroy(&queue->window_lock);
    pool_free(&queue->pool);
    free(queue);
}

Delivery queue_take(Queue *queue, size_t rows)
{
    pthread_mutex_lock(&queue->lock);
    /* Near the end of a pass, the queue is full once it holds all that is left. */
    size_t room = size_min(queue->released + queue->capacity, queue->total) - queue->taken;
    double fraction_full = room ? (double)(queue->ready - queue->taken) / (double)room : 1;
    queue->released = queue->taken;
    queue->taken += rows;
    pthread_cond_signal(&queue->has_room); /* only the holder of window_lock waits for it */
    while (queue->ready < queue->taken)
        pthread_cond_wait(&queue->has_samples, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < rows; i++) {
        queue->index[i] = (uint32_t)((queue->released + i) % queue->capacity);
        queue->ids[i] = queue->slots[queue->index[i]].row;
    }
    return (Delivery){{rows, queue->columns, queue->index, 0}, queue->ids, fraction_full};
}

const Fault *queue_fault(const Queue *queue, size_t sample)
{
    return queue->slots[queue->index[sample]].fault;
}
