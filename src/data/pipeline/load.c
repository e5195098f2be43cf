/* The pass over every sample that precedes training. */
#include "data/pipeline/steps.h"

static void *row_of(const Column *column, size_t row)
{
    return (char *)column->data + row * column->size * dtype_size(column->dtype);
}

/* Takes an array that needs no decoding as it lies in its file. */
static bool load_whole(SampleStore *store, const PortFeed *feed, Notices *notices, Error *error)
{
    const DataSource *source = feed->source;
    Column *column = &store->columns[feed->column];
    if (!source->format->load || !feed_is_verbatim(feed))
        return true;
    if (!source->format->load(source, column, error))
        return false;
    SampleFault fault = {.is_local = true};
    for (size_t row = 0; column->data && row < store->rows; row++) {
        if (feed_check(feed, row_of(column, row), &fault.error))
            continue;
        source_locate_error(source, &(RawRecord){.row = row}, &fault.error);
        if (!store_skip_or_fail(store, row, &fault, notices, error))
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
static bool keep_sample(SampleStore *store, void *context, const Batch *batch, size_t sample,
                        size_t row, Error *error)
{
    (void)error;
    const bool *wanted = context;
    for (size_t i = 0; i < store->feed_count; i++) {
        if (!wanted[i])
            continue;
        Column *column = &store->columns[i];
        const void *values = batch_sample(batch, i, sample);
        if (column->dtype != store->feeds[i].dtype) {
            if (elements_to_bytes(values, column->size, row_of(column, row)))
                continue;
            widen(column, row);
        }
        memcpy(row_of(column, row), values, feed_sample_bytes(&store->feeds[i]));
    }
    return true;
}

bool store_load(SampleStore *store, Notices *notices, Error *error)
{
    bool *wanted = pool_alloc(&store->pool, store->feed_count, sizeof *wanted);
    store->columns = pool_alloc(&store->pool, store->feed_count, sizeof(Column));
    for (size_t i = 0; i < store->feed_count; i++) {
        const PortFeed *feed = &store->feeds[i];
        Column *column = &store->columns[i];
        *column = (Column){.dtype = feed->dtype, .size = shape_size(feed->port.shape)};
        if (!load_whole(store, feed, notices, error))
            return false;
        wanted[i] = !column->data;
        if (!wanted[i])
            continue;
        if (feed->dtype == DTYPE_F32)
            column->dtype = DTYPE_U8;
        column->data = pool_alloc_large(&store->pool, store->rows * feed_sample_bytes(feed),
                                        feed->source->path, error);
        if (!column->data)
            return false;
    }
    if (!store_for_each(store, wanted, keep_sample, wanted, notices, error))
        return false;
    for (size_t i = 0; i < store->feed_count; i++)
        store->feeds[i].dtype = store->columns[i].dtype;
    const PortFeed *labelled = store->labels.feed;
    for (size_t row = 0; labelled && row < store->rows; row++)
        if (row_set_has(&store->valid, row))
            labels_add(&store->labels, row, row_of(&store->columns[labelled->column], row));
    return true;
}

static bool note_label(SampleStore *store, void *context, const Batch *batch, size_t sample,
                       size_t row, Error *error)
{
    (void)context, (void)error;
    if (store->labels.feed)
        labels_add(&store->labels, row, batch_sample(batch, store->labels.feed->column, sample));
    return true;
}

/* Bad numbers are found now, before any training. Images are too slow to decode for that alone,
 * unless the corrupt ones must be known: every pass, part and resume has to skip the same.
 * LabelStats are needed whatever they are stored as. */
bool store_check(SampleStore *store, Notices *notices, Error *error)
{
    bool *wanted = pool_alloc(&store->pool, store->feed_count, sizeof *wanted);
    for (size_t i = 0; i < store->feed_count; i++)
        wanted[i] = store->pipeline.skip_corrupt || !feed_has_images(&store->feeds[i]) ||
                    store->labels.feed == &store->feeds[i];
    return store_for_each(store, wanted, note_label, NULL, notices, error);
}
