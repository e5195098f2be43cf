#include "data/sources/long_text.h"

#include <stdlib.h>

#include "data/sources/feed_features.h"
#include "data/sources/feed_window.h"
#include "formats/text/encoding.h"

enum { MAX_DIFFERENT = 1 << 24 }; /* floats hold no more whole numbers */

typedef struct LongText {
    const PortFeed *input; /* whose feature says how to cut it */
    TokenTable table;      /* its different tokens */
    float *rows;           /* their numbers */
} LongText;

static const TextOptions *text_options_of(const SourceSpec *options)
{
    return LIST_AT(options->features, Component, 0).options;
}

bool long_text_is_meant(const PortFeed *feed, const PortFeed *input, const PortDecoding *trained)
{
    const SourceSpec *own = &feed->options, *earlier = trained ? &trained->options : own;
    if (feed->port.is_target)
        return feed_reads_tokens(input) && text_equal(own->path, input->options.path);
    bool chooses_columns = own->features.count || own->columns.count;
    return (own->window.length || earlier->window.length) &&
           features_are_one_text(chooses_columns ? &own->features : &earlier->features);
}

static bool check_options(const PortFeed *feed, Error *error)
{
    static const char *const for_numbers[] = {"offset",  "scale",       "label_offset",
                                              "classes", "standardize", "transpose"};
    for (size_t i = 0; i < COUNT_OF(for_numbers); i++)
        if (source_spec_has(&feed->options, for_numbers[i]))
            return fail_at(error, tree_place(feed->options.written, for_numbers[i]),
                           "%s does not apply to the tokens of a text%s", for_numbers[i],
                           i == 0 ? "; write window: {offset: ...}" : "");
    if (feed->port.is_target)
        return true;
    const TextOptions *text = text_options_of(&feed->options);
    if (text->output_mode != TEXT_INT || text->split == TEXT_SPLIT_NONE || text->ngrams ||
        text->output_sequence_length > 0)
        return fail_at(error, tree_place(feed->options.written, "features"),
                       "a window over a text takes single words or characters, as indices; leave "
                       "out output_mode, output_sequence_length, ngrams and split: none");
    return true;
}

static bool check_is_text(const PortFeed *feed, Error *error)
{
    const char *path = feed->source->files[0];
    if (!path_is_folder(path) && !strcasestr(path_name(path), ".csv") &&
        !strcasestr(path_name(path), ".tsv"))
        return true;
    return fail_at(error, tree_place(feed->options.written, "window"),
                   "a window over tokens needs one long text, unlike %s; give a .txt file, or "
                   "remove the window",
                   path);
}

bool long_text_bind(PortFeed *feed, const PortFeed *input, Error *error)
{
    bool is_target = feed->port.is_target;
    if (feed != input && !is_target)
        return fail_at(error, feed->options.written->place,
                       "a long text must be the model's first input; list it before the others");
    if (!check_is_text(feed, error))
        return false;
    if (!is_target && feed->trained && !feed_follow_features(feed, error))
        return false;
    if (is_target)
        source_spec_set(feed->source->pool, &feed->options, "features", NULL);
    if (!check_options(feed, error))
        return false;
    if (is_target && !feed_bind_next_window(feed, input, error))
        return false;
    if (!is_target && !feed_bind_window(feed, error))
        return false;
    feed->source->state =
        pool_copy(feed->source->pool, &(LongText){.input = input}, sizeof(LongText));
    feed->port = (Port){.name = feed->port.name, .is_target = is_target, .shape = SHAPE(1)};
    return true;
}

/* Lines end as they do on Unix, so that a model is the same whatever saved its text. */
static Bytes unify_line_ends(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++)
        if (*at != '\r')
            *out++ = *at;
        else if (at[1] != '\n')
            *out++ = '\n';
    return (Bytes){.data = text, .size = (size_t)(out - text)};
}

static bool read_text(MemoryPool *pool, const char *path, Bytes *text, Error *error)
{
    Stream *stream = stream_open_text(path, error);
    if (!stream)
        return false;
    Bytes all;
    bool ok = stream_peek(stream, SIZE_MAX / 2, &all, error);
    if (ok && bytes_contain(all, '\0'))
        ok = fail(error, STATUS_DATA, "%s is not a text, since it has zero bytes", path);
    if (ok)
        *text = unify_line_ends(encoding_to_utf8(pool, all));
    stream_close(stream);
    return ok;
}

static size_t number_of(MemoryPool *pool, TokenTable *table, Token token)
{
    size_t number = token_table_find(table, token);
    if (number != TOKEN_ABSENT)
        return number;
    char *spelling = pool_alloc(pool, token_spell(token, NULL) + 1, 1);
    token_spell(token, spelling);
    token_table_add(pool, table, spelling);
    return table->count - 1;
}

static bool cut_into_rows(DataSource *source, const Tokenizer *tokenizer, Bytes content,
                          Error *error)
{
    Token token;
    for (TokenStream stream = token_stream(tokenizer, content); token_next(&stream, &token);)
        source->rows++;
    if (!source->rows)
        return fail(error, STATUS_DATA, "%s has no tokens", source->path);
    LongText *text = source->state;
    text->rows = pool_alloc_large(source->pool, source->rows * sizeof(float), source->path, error);
    if (!text->rows)
        return false;
    float *row = text->rows;
    for (TokenStream stream = token_stream(tokenizer, content); token_next(&stream, &token);)
        *row++ = (float)number_of(source->pool, &text->table, token);
    if (text->table.count > MAX_DIFFERENT)
        return fail(error, STATUS_DATA, "%s has over %s different tokens, which is the limit",
                    source->path, format_count(MAX_DIFFERENT).text);
    return true;
}

static bool long_text_open(DataSource *source, Error *error)
{
    for (size_t i = 0; i < source->feed_count; i++)
        source->feeds[i]->stored = SHAPE(1);
    const LongText *text = source->state;
    const TextOptions *options = text_options_of(&text->input->options);
    MemoryPool scratch = {0};
    Bytes content;
    bool ok = read_text(&scratch, source->files[0], &content, error);
    if (ok)
        ok = cut_into_rows(source, &options->tokenizer, content, error);
    pool_free(&scratch);
    return ok;
}

static const float *rows_of(const DataSource *source)
{
    const LongText *text = source->state;
    return text->rows + source->first_row;
}

static bool long_text_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                           MemoryPool *scratch, RawValue *values, Error *error)
{
    (void)wanted, (void)scratch, (void)error;
    RawValue value = {.bytes = {rows_of(source) + record->row, sizeof(float)},
                      .element = ELEMENT_F32};
    for (size_t i = 0; i < source->feed_count; i++)
        values[source->feeds[i]->column] = value;
    return true;
}

static bool long_text_load(const DataSource *source, Column *column, Error *error)
{
    (void)error;
    column->data = rows_of(source);
    return true;
}

void long_text_count(const DataSource *source, const RowSet *rows, TokenCounts *counts)
{
    const LongText *text = source->state;
    size_t *uses = memory_new(text->table.count, sizeof *uses);
    for (size_t row = rows->first; row < rows->end; row++)
        uses[(size_t)rows_of(source)[row]] += row_set_has(rows, row);
    counts->texts = 1;
    counts->items = pool_alloc(&counts->pool, text->table.count, sizeof *counts->items);
    for (size_t i = 0; i < text->table.count; i++) {
        if (!uses[i])
            continue;
        counts->items[counts->table.count] = (TokenCount){.uses = uses[i], .texts = 1};
        token_table_add(&counts->pool, &counts->table, text->table.spellings[i]);
    }
    free(uses);
}

static bool check_port(const PortFeed *feed, const Port *port, size_t size, Error *error)
{
    Place place = feed->options.written->place;
    if (port->kind != PORT_INDICES)
        return fail_at(error, place, "%s gets the indices of tokens, so %s",
                       feed_port_name(feed).text,
                       port->is_target ? "its loss must be sparse_categorical_crossentropy"
                                       : "it must feed an Embedding");
    if (port->classes < size)
        return fail_at(error, place,
                       "the vocabulary has %zu indices, with those of padding and " VOCABULARY_OTHER
                       ", but %s takes %zu; raise %s to %zu, or set max_tokens",
                       size, feed_port_name(feed).text, port->classes,
                       port->is_target ? "its units" : "the Embedding's input_dim", size);
    return true;
}

/* A model scores well on [UNK] for the wrong reason, or has never seen it. */
static void warn_if_unknown(const DataSource *source, const float *indices, size_t first_known,
                            Notices *notices)
{
    size_t unknown = 0;
    for (size_t row = 0; row < source->rows; row++)
        unknown += indices[(size_t)rows_of(source)[row]] < (float)first_known;
    if (2 * unknown > source->rows)
        notice_warn(
            notices,
            "%s: the vocabulary lacks %zu of its %zu tokens, which are read as " VOCABULARY_OTHER
            "; give a text like the training text, or raise max_tokens",
            source->path, unknown, source->rows);
}

const float *long_text_indices(MemoryPool *pool, const PortFeed *feed, const Port *port,
                               const Vocabulary *vocabulary, Notices *notices, Error *error)
{
    if (!check_port(feed, port, vocabulary->size, error))
        return NULL;
    const LongText *text = feed->source->state;
    float *indices = pool_alloc(pool, text->table.count, sizeof *indices);
    for (size_t i = 0; i < text->table.count; i++) {
        /* A token's spelling is cut into that one token again. */
        Bytes spelling = bytes_of_text(text->table.spellings[i]);
        TokenStream stream = token_stream(&vocabulary->options->tokenizer, spelling);
        Token token;
        token_next(&stream, &token);
        indices[i] = (float)vocabulary_index(vocabulary, token);
    }
    if (!port->is_target)
        warn_if_unknown(feed->source, indices, text_first_index(vocabulary->options), notices);
    return indices;
}

const SourceFormat long_text_format = {
    .name = FORMAT_LONG_TEXT,
    .options = "features",
    .has_fields = true,
    .has_targets = true,
    .open = long_text_open,
    .pick = long_text_pick,
    .load = long_text_load,
};
