/* The pass over every sample that precedes training. */
#include "data/pipeline/store.h"
#include "data/sources/feed.h"

static bool skip_or_fail(Store *store, size_t row, const Fault *fault, Notices *notices,
                         Error *error)
{
    enum { SHOWN = 5 };
    if (!fault->is_local || !store->pipeline.skip_corrupt) {
        *error = fault->error;
        return false;
    }
    if (!selection_has(&store->sound, row))
        return true;
    if (store->rows - store->sound.count < SHOWN)
        notice_note(notices, "skipping %s", fault->error.message);
    selection_remove(&store->pool, &store->sound, row);
    if (store->sound.count)
        return true;
    return fail(error, STATUS_DATA, "every sample is corrupt, such as %s", fault->error.message);
}

bool store_sweep(Store *store, const bool *wanted, Visitor *visit, void *context, Notices *notices,
                 Error *error)
{
    QueuePlan plan = store_plan(store, wanted);
    if (!plan.source_count)
        return true;
    Queue *queue = queue_start(&plan, error);
    bool ok = queue;
    for (size_t row = 0; ok && row < store->rows;) {
        Batch batch = queue_take(queue, order_share(&plan.order, row).rows).batch;
        for (size_t i = 0; ok && i < batch.rows; i++, row++) {
            const Fault *fault = queue_fault(queue, i);
            ok = fault ? skip_or_fail(store, row, fault, notices, error)
                       : visit(store, context, &batch, i, row, error);
        }
    }
    queue_stop(queue);
    return ok;
}

static void *row_of(const Column *column, size_t row)
{
    return (char *)column->data + row * column->size * dtype_size(column->dtype);
}

/* Takes an array that needs no decoding as it lies in its file. */
static bool load_whole(Store *store, const Feed *feed, Notices *notices, Error *error)
{
    const Source *source = feed->source;
    Column *column = &store->columns[feed->column];
    if (!source->format->load || !feed_is_verbatim(feed))
        return true;
    if (!source->format->load(source, column, error))
        return false;
    Fault fault = {.is_local = true};
    for (size_t row = 0; column->data && row < store->rows; row++) {
        if (feed_check(feed, row_of(column, row), &fault.error))
            continue;
        source_blame(source, &(RawRecord){.row = row}, &fault.error);
        if (!skip_or_fail(store, row, &fault, notices, error))
            return false;
    }
    return true;
}

/* Backwards, so that no byte is overwritten before it is read. */
static void widen(Column *column, size_t rows)
{
    const uint8_t *bytes = column->data;
    for (size_t i = rows * column->size; i-- > 0;)
        ((float *)column->data)[i] = bytes[i];
    column->dtype = DTYPE_F32;
}

/* A column stays bytes until a value does not fit. It has room for floats, but pages that are never
 * touched cost nothing: pixels in a CSV file take a quarter of the memory. */
static bool keep_sample(Store *store, void *wanted, const Batch *batch, size_t sample, size_t row,
                        Error *error)
{
    (void)error;
    for (size_t i = 0; i < store->feed_count; i++) {
        if (!((const bool *)wanted)[i])
            continue;
        Column *column = &store->columns[i];
        const void *values = batch_sample(batch, i, sample);
        if (column->dtype != store->feeds[i].dtype) {
            if (floats_to_bytes(values, column->size, row_of(column, row)))
                continue;
            widen(column, row);
        }
        memcpy(row_of(column, row), values, feed_sample_bytes(&store->feeds[i]));
    }
    return true;
}

bool store_load(Store *store, Notices *notices, Error *error)
{
    size_t bytes = size_mul(store->rows, store_sample_bytes(store));
    if (!memory_check(bytes, store->sources[0]->path, error)) {
        error_append(error, "; set data.pipeline.stream to true, without a cache in memory");
        return false;
    }
    bool *wanted = pool_alloc(&store->pool, store->feed_count, sizeof *wanted);
    store->columns = pool_alloc(&store->pool, store->feed_count, sizeof(Column));
    for (size_t i = 0; i < store->feed_count; i++) {
        const Feed *feed = &store->feeds[i];
        Column *column = &store->columns[i];
        *column = (Column){NULL, feed->dtype, shape_size(feed->port.shape)};
        if (!load_whole(store, feed, notices, error))
            return false;
        wanted[i] = !column->data;
        if (!wanted[i])
            continue;
        column->dtype = DTYPE_U8;
        column->data = pool_alloc_large(&store->pool, store->rows * feed_sample_bytes(feed),
                                        feed->source->path, error);
        if (!column->data)
            return false;
    }
    if (!store_sweep(store, wanted, keep_sample, wanted, notices, error))
        return false;
    for (size_t i = 0; i < store->feed_count; i++)
        store->feeds[i].dtype = store->columns[i].dtype;
    const Feed *labelled = store->labels.feed;
    for (size_t row = 0; labelled && row < store->rows; row++)
        if (selection_has(&store->sound, row))
            labels_add(&store->labels, row, row_of(&store->columns[labelled->column], row));
    return true;
}

static bool note_label(Store *store, void *context, const Batch *batch, size_t sample, size_t row,
                       Error *error)
{
    (void)context, (void)error;
    if (store->labels.feed)
        labels_add(&store->labels, row, batch_sample(batch, store->labels.feed->column, sample));
    return true;
}

/* Bad numbers are found now, before any training. Images are too slow to decode for that alone,
 * unless the corrupt ones must be known: every pass, part and resume has to skip the same.
 * Labels are needed whatever they are stored as. */
bool store_survey(Store *store, Notices *notices, Error *error)
{
    bool *wanted = pool_alloc(&store->pool, store->feed_count, sizeof *wanted);
    for (size_t i = 0; i < store->feed_count; i++)
        wanted[i] = store->pipeline.skip_corrupt || !feed_has_images(&store->feeds[i]) ||
                    store->labels.feed == &store->feeds[i];
    return store_sweep(store, wanted, note_label, NULL, notices, error);
}
