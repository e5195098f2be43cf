#include "data/text_encoder.h"

#include <stdlib.h>

#include "data/sources/feed_features.h"

enum { BLOCK_INDICES = 1 << 16, NONZERO_BYTES = sizeof(uint32_t) + sizeof(float) };

typedef struct HeldText {
    uint64_t key;            /* the bits of its feature's value */
    const uint32_t *indices; /* their number, then each; null if the slot is free */
} HeldText;

/* The texts of one feature, in a hash table. */
typedef struct HeldTexts {
    HeldText *slots;
    size_t longest; /* in indices */
    size_t cut;     /* those that have more tokens than were kept */
} HeldTexts;

struct TextEncoder {
    MemoryPool *pool;
    const PortFeed *feed;
    const FeatureSet *set;
    HeldTexts *held; /* of each feature */
    size_t slot_count, held_bytes;

    float *samples;
    size_t *starts; /* these three are the column's Nonzeros */
    uint32_t *elements;
    float *values;
    size_t rows; /* of the latest batch */
};

typedef struct TextIndexer {
    TextEncoder *encoder;
    const RowSet *rows;
    uint32_t *line; /* one text's indices, as they are found */
    size_t line_room;
    uint32_t *block; /* where the next ones are kept */
    size_t block_room;
} TextIndexer;

static uint64_t key_of(double value)
{
    uint64_t key;
    memcpy(&key, &value, sizeof key);
    return key;
}

/* The slot that has the text, or else the free one where it belongs. */
static HeldText *find_slot(const TextEncoder *encoder, size_t feature, double value)
{
    HeldText *slots = encoder->held[feature].slots;
    uint64_t key = key_of(value);
    size_t at = key % encoder->slot_count;
    while (slots[at].indices && slots[at].key != key)
        at = at + 1 < encoder->slot_count ? at + 1 : 0;
    return &slots[at];
}

static void *hold(TextEncoder *encoder, size_t count, size_t size, Error *error)
{
    encoder->held_bytes += count * size;
    return pool_alloc_large(encoder->pool, count * size, "the tokens of the texts", error);
}

/* Fills the line, and returns how many indices it has. */
static size_t find_indices(TextIndexer *indexer, size_t feature, const char *text)
{
    const Vocabulary *vocabulary = indexer->encoder->set->items[feature].text;
    TokenStream stream = token_stream(&vocabulary->options->tokenizer, bytes_of_text(text));
    size_t count = 0;
    for (Token token; token_next(&stream, &token); count++) {
        if (count == vocabulary_most_tokens(vocabulary)) {
            indexer->encoder->held[feature].cut++;
            break;
        }
        if (count == indexer->line_room) {
            indexer->line_room = 2 * count + 1;
            indexer->line = memory_resize(indexer->line, indexer->line_room, sizeof(uint32_t));
        }
        indexer->line[count] = (uint32_t)vocabulary_index(vocabulary, token);
    }
    return count;
}

static bool hold_text(TextIndexer *indexer, size_t feature, FeatureCell cell, Error *error)
{
    TextEncoder *encoder = indexer->encoder;
    const Feature *item = &encoder->set->items[feature];
    double value;
    if (!item->type->read(item->options, cell, &value, error))
        return false;
    HeldText *slot = find_slot(encoder, feature, value);
    if (slot->indices)
        return true;
    size_t count = find_indices(indexer, feature, cell.text);
    if (indexer->block_room <= count) {
        indexer->block_room = BLOCK_INDICES + count;
        indexer->block = hold(encoder, indexer->block_room, sizeof(uint32_t), error);
        if (!indexer->block)
            return false;
    }
    *slot = (HeldText){.key = key_of(value), .indices = indexer->block};
    *indexer->block++ = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        *indexer->block++ = indexer->line[i];
    indexer->block_room -= 1 + count;
    encoder->held[feature].longest = size_max(encoder->held[feature].longest, count);
    return true;
}

static bool index_row(void *context, size_t row, const Bytes *cells, MemoryPool *scratch,
                      bool *done, Error *error)
{
    TextIndexer *indexer = context;
    const FeatureSet *set = indexer->encoder->set;
    FeatureReader reader = feed_feature_reader(indexer->encoder->feed);
    *done = row + 1 >= indexer->rows->end;
    for (size_t i = 0; row_set_has(indexer->rows, row) && i < set->count; i++)
        if (set->items[i].text &&
            !hold_text(indexer, i, feature_cell(&reader, i, cells[i], scratch), error))
            return false;
    return true;
}

/* Without output_sequence_length, nobody asked for a text to be cut. */
static void tell_cuts(const TextEncoder *encoder, Notices *notices)
{
    for (size_t i = 0; i < encoder->set->count; i++) {
        const Feature *feature = &encoder->set->items[i];
        if (encoder->held[i].cut && feature->text->options->output_sequence_length < 0)
            notice_note(notices,
                        "%s: '%s' is cut to the %zu tokens of the longest training text in %zu "
                        "of the samples; to keep more, train with output_sequence_length",
                        encoder->feed->source->path, feature->name, feature->width,
                        encoder->held[i].cut);
    }
}

TextEncoder *text_encoder_new(MemoryPool *pool, const SampleStore *store, const PortFeed *feed,
                              const FeatureSet *set, const RowSet *rows, Notices *notices,
                              Error *error)
{
    TextEncoder *encoder = POOL_NEW(pool, TextEncoder);
    *encoder = (TextEncoder){.pool = pool,
                             .feed = feed,
                             .set = set,
                             .held = pool_alloc(pool, set->count, sizeof *encoder->held),
                             .slot_count = rows->count + rows->count / 2 + 1};
    for (size_t i = 0; i < set->count; i++) {
        if (!set->items[i].text)
            continue;
        encoder->held[i].slots = hold(encoder, encoder->slot_count, sizeof(HeldText), error);
        if (!encoder->held[i].slots)
            return NULL;
    }
    TextIndexer indexer = {.encoder = encoder, .rows = rows};
    bool ok = feed_visit_cells(feed, store->feed_count, index_row, &indexer, error);
    free(indexer.line);
    if (!ok)
        return NULL;
    tell_cuts(encoder, notices);
    return encoder;
}

static size_t most_nonzeros(const TextEncoder *encoder)
{
    size_t most = 0;
    for (size_t i = 0; i < encoder->set->count; i++) {
        const Feature *feature = &encoder->set->items[i];
        most += feature->text ? size_min(encoder->held[i].longest, feature->width) : feature->width;
    }
    return most;
}

size_t text_encoder_bytes(const TextEncoder *encoder, size_t rows)
{
    size_t row_bytes = sizeof *encoder->starts + most_nonzeros(encoder) * NONZERO_BYTES;
    return size_add(encoder->held_bytes, size_mul(rows, row_bytes));
}

bool text_encoder_reserve(TextEncoder *encoder, Column *column, size_t rows, Error *error)
{
    size_t most = size_mul(rows, most_nonzeros(encoder) + 1);
    uint32_t *elements =
        pool_alloc_large(encoder->pool, size_mul(most, NONZERO_BYTES), "a batch of texts", error);
    if (!elements)
        return false;
    encoder->samples = (float *)column->data;
    encoder->starts = pool_alloc(encoder->pool, rows + 1, sizeof *encoder->starts);
    encoder->elements = elements;
    encoder->values = (void *)(elements + most);
    encoder->rows = 0;
    column->nonzeros =
        (Nonzeros){.starts = encoder->starts, .elements = elements, .values = encoder->values};
    return true;
}

static void clear_samples(TextEncoder *encoder)
{
    for (size_t row = 0; row < encoder->rows; row++)
        for (size_t i = encoder->starts[row]; i < encoder->starts[row + 1]; i++)
            encoder->samples[row * encoder->set->width + encoder->elements[i]] = 0;
    encoder->rows = 0;
}

bool text_encoder_apply(TextEncoder *encoder, const Batch *batch, Error *error)
{
    const FeatureSet *set = encoder->set;
    clear_samples(encoder);
    for (size_t row = 0; row < batch->rows; row++) {
        const double *values = batch_sample(batch, encoder->feed->column, row);
        EncodedSample sample = {.values = encoder->samples + row * set->width,
                                .nonzeros = encoder->elements + encoder->starts[row]};
        for (size_t i = 0; i < set->count; i++) {
            const Feature *feature = &set->items[i];
            if (!feature->text) {
                feature_put_value(feature, values[i], &sample);
                continue;
            }
            const HeldText *text = find_slot(encoder, i, values[i]);
            if (!text->indices)
                return fail(error, STATUS_DATA,
                            "%s changed while in use; leave data as it is until cnet ends, or give "
                            "cnet a copy",
                            encoder->feed->source->path);
            for (size_t at = 0; at < text->indices[0]; at++)
                vocabulary_put(feature->text, at, text->indices[1 + at], feature->first, &sample);
        }
        encoder->starts[row + 1] = encoder->starts[row] + sample.nonzero_count;
        for (size_t i = encoder->starts[row]; i < encoder->starts[row + 1]; i++)
            encoder->values[i] = sample.values[encoder->elements[i]];
    }
    encoder->rows = batch->rows;
    return true;
}
