#include "data/batch_encoder.h"

#include "data/feature_survey.h"
#include "data/pipeline/windows.h"
#include "data/sources/long_text.h"
#include "data/text_encoder.h"

#define MAX_INDEX_COUNT ((size_t)1 << 24) /* floats hold no more whole numbers */

/* The columns of a batch share one index, so those without features are copied too. */
struct BatchEncoder {
    MemoryPool *pool;
    const SampleStore *store;
    size_t column_count;
    const FeatureSet **sets; /* of each column, or null */
    TextEncoder **texts;     /* likewise, where a set has a text */
    const float **indices;   /* likewise, of a long text: see long_text_indices */
    Column *columns;
    uint32_t *index; /* 0, 1, 2, ... */
    size_t capacity; /* in rows */
};

static bool check_indices(const PortFeed *feed, const FeatureSet *set, const Port *port,
                          Notices *notices, Error *error)
{
    Place place = tree_place(feed->options.written, "features");
    if (port->kind != PORT_INDICES) {
        if (set->index_count)
            notice_warn(
                notices,
                "input '%s' reads the indices of categories or tokens as amounts; give those with "
                "output_mode: int an input of their own, and that an Embedding",
                port->name);
        return true;
    }
    for (size_t i = 0; i < set->count; i++)
        if (!set->items[i].index_count)
            return fail_at(error, place,
                           "input '%s' feeds an Embedding, but '%s' gives no index; make it {type: "
                           "%s, output_mode: int}, or move it to another input",
                           port->name, set->items[i].name,
                           set->items[i].text ? "TextVectorization" : "Category");
    size_t limit = size_min(port->classes, MAX_INDEX_COUNT);
    if (set->index_count > limit)
        return fail_at(error, place,
                       "these %s need %zu rows of an Embedding, but input '%s' takes %zu; "
                       "raise input_dim, or leave it out, or set max_tokens",
                       set->has_text ? "tokens" : "categories", set->index_count, port->name,
                       limit);
    return true;
}

static bool check_fit(const PortFeed *feed, const FeatureSet *set, const DataRequest *request,
                      Error *error)
{
    const Port *port = &request->ports[feed->column];
    Place place = tree_place(feed->options.written, "features");
    if (!set)
        return fail_at(error, place, "training fitted no features for input '%s'", port->name);
    if (request->sizes_inputs)
        return true;
    const WindowSpec *window = &feed->options.window;
    bool has_other_steps =
        window->length && port->shape.rank > 1 && port->shape.dims[0] != window_steps(window);
    if (set->width * window_steps(window) != shape_size(port->shape) || has_other_steps)
        return fail_at(error, place,
                       "these features make %zu numbers%s, but input '%s' has the shape %s; leave "
                       "the shape out, and it is taken from the data",
                       set->width,
                       window->length ? short_printf(" in each of %ld rows", window->length).text
                                      : "",
                       port->name, format_shape(port->shape).text);
    return check_indices(feed, set, port, request->notices, error);
}

static bool read_texts(BatchEncoder *encoder, const PortFeed *feed, const RowSet *rows,
                       const DataRequest *request, Error *error)
{
    const FeatureSet *set = encoder->sets[feed->column];
    if (!set->has_text || request->sizes_inputs)
        return true;
    if (store_has_windows(encoder->store))
        return fail_at(error, tree_place(feed->options.written, "features"),
                       "a column of texts does not go with windows; leave it out");
    encoder->texts[feed->column] =
        text_encoder_new(encoder->pool, encoder->store, feed, set, rows, request->notices, error);
    return encoder->texts[feed->column] != NULL;
}

static bool index_tokens(BatchEncoder *encoder, const PortFeed *feed, const DataRequest *request,
                         Error *error)
{
    const Vocabulary *vocabulary =
        decoding_vocabulary(request->decoding, decoding_find(request->decoding, &feed->port));
    if (!vocabulary)
        return fail(error, STATUS_DATA, "%s: training fitted no vocabulary for %s",
                    feed->source->path, feed_port_name(feed).text);
    if (request->sizes_inputs)
        return true;
    encoder->indices[feed->column] = long_text_indices(
        encoder->pool, feed, &request->ports[feed->column], vocabulary, request->notices, error);
    return encoder->indices[feed->column] != NULL;
}

bool batch_encoder_new(MemoryPool *pool, const SampleStore *store, const RowSet *rows,
                       const DataRequest *request, BatchEncoder **encoder, Error *error)
{
    BatchEncoder made = {
        .pool = pool,
        .store = store,
        .column_count = store->feed_count,
        .sets = pool_alloc(pool, store->feed_count, sizeof *made.sets),
        .texts = pool_alloc(pool, store->feed_count, sizeof *made.texts),
        .indices = pool_alloc(pool, store->feed_count, sizeof *made.indices),
        .columns = pool_alloc(pool, store->feed_count, sizeof *made.columns),
    };
    bool is_needed = store_has_windows(store);
    for (size_t i = 0; i < store->feed_count; i++) {
        const PortFeed *feed = &store->file_feeds[i];
        size_t steps = window_steps(&feed->options.window);
        made.columns[i] =
            (Column){.dtype = store->feeds[i].dtype, .size = steps * shape_size(feed->port.shape)};
        if (feed_reads_tokens(feed) && !index_tokens(&made, feed, request, error))
            return false;
        if (feed->content != CONTENT_CELLS)
            continue;
        const PortDecoding *entry = decoding_find(request->decoding, &feed->port);
        if (!check_fit(feed, entry ? entry->features : NULL, request, error))
            return false;
        if (feed->source->split != SPLIT_TRAIN)
            features_survey(feed, entry->features, store->feed_count, request->notices);
        made.sets[i] = entry->features;
        if (!read_texts(&made, feed, rows, request, error))
            return false;
        made.columns[i] = (Column){.dtype = DTYPE_F32, .size = steps * entry->features->width};
        is_needed = true;
    }
    *encoder = is_needed ? pool_copy(pool, &made, sizeof made) : NULL;
    return true;
}

static size_t row_bytes(const Column *column)
{
    return column->size * dtype_size(column->dtype);
}

size_t batch_encoder_bytes(const BatchEncoder *encoder, size_t rows)
{
    size_t bytes = 0;
    for (size_t i = 0; encoder && i < encoder->column_count; i++) {
        bytes = size_add(bytes, size_mul(rows, row_bytes(&encoder->columns[i])));
        if (encoder->texts[i])
            bytes = size_add(bytes, text_encoder_bytes(encoder->texts[i], rows));
    }
    return bytes;
}

bool batch_encoder_reserve(BatchEncoder *encoder, size_t rows, Error *error)
{
    if (!encoder || rows <= encoder->capacity)
        return true;
    for (size_t i = 0; i < encoder->column_count; i++) {
        Column *column = &encoder->columns[i];
        const void *room = pool_alloc_large(encoder->pool, size_mul(rows, row_bytes(column)),
                                            "a batch of features", error);
        if (!room)
            return false;
        column->data = room;
        if (encoder->texts[i] && !text_encoder_reserve(encoder->texts[i], column, rows, error))
            return false;
    }
    encoder->index = pool_alloc(encoder->pool, rows, sizeof *encoder->index);
    for (size_t i = 0; i < rows; i++)
        encoder->index[i] = (uint32_t)i;
    encoder->capacity = rows;
    return true;
}

static void encode_row(const FeatureSet *set, const void *row, void *out, size_t bytes)
{
    if (set)
        feature_set_encode(set, row, out);
    else
        memcpy(out, row, bytes);
}

/* Rows that are neighbours and need no encoding are copied in one piece. */
static void gather_window(const BatchEncoder *encoder, size_t column, size_t sample, char *out)
{
    const SampleStore *store = encoder->store;
    const WindowSpec *window = &store->file_feeds[column].options.window;
    bool is_one_piece = window->sampling_rate == 1 && !encoder->sets[column];
    size_t pieces = is_one_piece ? 1 : window_steps(window);
    size_t bytes = row_bytes(&encoder->columns[column]) / pieces;
    for (size_t i = 0; i < pieces; i++) {
        uint32_t row = windows_row(store, column, sample, i);
        Batch rows = {.rows = 1, .columns = store->columns, .index = &row};
        encode_row(encoder->sets[column], batch_sample(&rows, column, 0), out + i * bytes, bytes);
    }
    float *tokens = (float *)out;
    for (size_t i = 0; encoder->indices[column] && i < window_steps(window); i++)
        tokens[i] = encoder->indices[column][(size_t)tokens[i]];
}

bool batch_encoder_apply(BatchEncoder *encoder, Batch *batch, Error *error)
{
    if (!encoder)
        return true;
    for (size_t i = 0; i < encoder->column_count; i++) {
        if (encoder->texts[i]) {
            if (!text_encoder_apply(encoder->texts[i], batch, error))
                return false;
            continue;
        }
        size_t bytes = row_bytes(&encoder->columns[i]);
        for (size_t row = 0; row < batch->rows; row++) {
            void *out = (char *)encoder->columns[i].data + row * bytes;
            if (store_has_windows(encoder->store))
                gather_window(encoder, i, batch->index[row], out);
            else
                encode_row(encoder->sets[i], batch_sample(batch, i, row), out, bytes);
        }
    }
    batch->columns = encoder->columns;
    batch->index = encoder->index;
    return true;
}
