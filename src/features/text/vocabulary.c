#include "features/text/vocabulary.h"

const Field vocabulary_fields[] = {
    {FIELD(Vocabulary, vocabulary, LIST), .item = &(const Field){.kind = FIELD_TEXT}},
    {FIELD(Vocabulary, idf_weights, LIST), .item = &(const Field){.kind = FIELD_NUMBER},
     .fallback = "null"},
    {FIELD(Vocabulary, longest, INT), .range = AT_LEAST(0)},
    {0},
};

static size_t width_of(const Vocabulary *vocabulary)
{
    const TextOptions *options = vocabulary->options;
    if (options->output_mode != TEXT_INT)
        return options->pad_to_max_tokens ? size_max((size_t)options->max_tokens, vocabulary->size)
                                          : vocabulary->size;
    if (options->output_sequence_length > 0)
        return (size_t)options->output_sequence_length;
    return size_max((size_t)vocabulary->longest, 1);
}

void vocabulary_prepare(MemoryPool *pool, Vocabulary *vocabulary, const TextOptions *options)
{
    for (size_t i = 0; i < vocabulary->vocabulary.count; i++)
        token_table_add(pool, &vocabulary->table, LIST_AT(vocabulary->vocabulary, char *, i));
    vocabulary->options = options;
    vocabulary->size = text_first_index(options) + vocabulary->table.count;
    vocabulary->width = width_of(vocabulary);
}

size_t vocabulary_index(const Vocabulary *vocabulary, Token token)
{
    size_t first = text_first_index(vocabulary->options);
    size_t number = token_table_find(&vocabulary->table, token);
    return number == TOKEN_ABSENT ? first - 1 : first + number;
}

const char *vocabulary_token(const Vocabulary *vocabulary, size_t index)
{
    size_t first = text_first_index(vocabulary->options);
    if (index >= first)
        return vocabulary->table.spellings[index - first];
    return index == first - 1 ? VOCABULARY_OTHER : "";
}

size_t vocabulary_most_tokens(const Vocabulary *vocabulary)
{
    return vocabulary->options->output_mode == TEXT_INT ? vocabulary->width : SIZE_MAX;
}

/* What a token makes of the element that it goes to. */
static float add_token(const Vocabulary *vocabulary, size_t index, float element)
{
    const List *weights = &vocabulary->idf_weights;
    if (vocabulary->options->output_mode == TEXT_INT)
        return (float)(vocabulary->first_row + index);
    if (vocabulary->options->output_mode == TEXT_MULTI_HOT)
        return 1;
    return element + (index < weights->count ? (float)LIST_AT(*weights, double, index) : 1);
}

void vocabulary_put(const Vocabulary *vocabulary, size_t position, size_t index, size_t first,
                    EncodedSample *sample)
{
    size_t element = first + (vocabulary->options->output_mode == TEXT_INT ? position : index);
    float before = sample->values[element];
    sample->values[element] = add_token(vocabulary, index, before);
    if (before == 0)
        encoded_sample_list(sample, element, 1);
}

void vocabulary_encode(const Vocabulary *vocabulary, Bytes text, size_t first,
                       EncodedSample *sample)
{
    TokenStream stream = token_stream(&vocabulary->options->tokenizer, text);
    Token token;
    for (size_t i = 0; i < vocabulary_most_tokens(vocabulary) && token_next(&stream, &token); i++)
        vocabulary_put(vocabulary, i, vocabulary_index(vocabulary, token), first, sample);
}
