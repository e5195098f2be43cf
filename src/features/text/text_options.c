#include "features/text/text_options.h"

enum { MAX_WIDTH = 1 << 24 }; /* floats hold no more whole numbers */

static const char *const standardizations[] = {"none", "lower", "strip_punctuation",
                                               "lower_and_strip_punctuation", NULL};
static const char *const splits[] = {"none", "whitespace", "character", NULL};
static const char *const output_modes[] = {"int", "multi_hot", "count", "tf_idf", NULL};

const Field text_option_fields[] = {
    {FIELD(TextOptions, max_tokens, INT), .range = BETWEEN(2, MAX_WIDTH), .fallback = "null",
     .help = "the most indices, counting one for all other tokens and with int one for padding"},
    {FIELD(TextOptions, standardize, CHOICE), .choices = standardizations,
     .fallback = "lower_and_strip_punctuation",
     .help = "what is done first, to the letters and marks of ASCII"},
    {FIELD(TextOptions, split, CHOICE), .choices = splits, .fallback = "whitespace",
     .help = "whether the whole text is a token, or each word, or each character"},
    {FIELD(TextOptions, ngrams, TREE), .fallback = "null",
     .help = "tokens are runs of up to this many words or characters, or of the lengths in a list"},
    {FIELD(TextOptions, output_mode, CHOICE), .choices = output_modes, .fallback = "int",
     .help = "the index of each token, for an Embedding, or an element for each index"},
    {FIELD(TextOptions, output_sequence_length, INT), .range = BETWEEN(1, MAX_WIDTH),
     .fallback = "null",
     .help = "with int, pad or cut to this many tokens, or else to the longest training text"},
    {FIELD(TextOptions, pad_to_max_tokens, BOOL), .fallback = "false",
     .help = "give max_tokens elements even if there are fewer tokens"},
    {FIELD(TextOptions, vocabulary, TREE), .fallback = "null",
     .help = "a list of tokens, or a file with one on each line, in place of learning them"},
    {FIELD(TextOptions, idf_weights, LIST), .item = &(const Field){.kind = FIELD_NUMBER},
     .fallback = "null", .help = "with tf_idf and a vocabulary, the weight of each token"},
    {0},
};

static bool read_width(const Tree *tree, size_t *width, Error *error)
{
    static const Field field = {
        .name = "ngrams", .kind = FIELD_INT, .range = BETWEEN(1, TEXT_MAX_NGRAM)};
    MemoryPool pool = {0};
    long number = 0;
    bool ok = field_read(&pool, &field, tree, &number, error) != NULL;
    pool_free(&pool);
    *width = (size_t)number;
    return ok;
}

static bool read_widths(const Tree *ngrams, Tokenizer *tokenizer, Error *error)
{
    if (!ngrams || ngrams->kind != TREE_LIST) {
        tokenizer->width_count = 1;
        if (ngrams && !read_width(ngrams, &tokenizer->width_count, error))
            return false;
        for (size_t i = 0; i < tokenizer->width_count; i++)
            tokenizer->widths[i] = i + 1;
        return true;
    }
    if (!ngrams->count || ngrams->count > TEXT_MAX_NGRAM)
        return fail_at(error, ngrams->place, "ngrams must list from 1 to %d lengths",
                       TEXT_MAX_NGRAM);
    tokenizer->width_count = ngrams->count;
    for (size_t i = 0; i < ngrams->count; i++)
        if (!read_width(ngrams->entries[i].value, &tokenizer->widths[i], error))
            return false;
    return true;
}

static bool check_vocabulary(const TextOptions *options, const Tree *written, Error *error)
{
    const Tree *vocabulary = options->vocabulary;
    bool needs_weights = vocabulary && options->output_mode == TEXT_TF_IDF;
    if (needs_weights && !options->idf_weights.count)
        return fail_at(error, vocabulary->place,
                       "tf_idf with a vocabulary needs idf_weights, one for each token");
    if (!needs_weights && options->idf_weights.count)
        return fail_at(error, tree_place(written, "idf_weights"),
                       "idf_weights needs a vocabulary and output_mode: tf_idf");
    if (vocabulary && vocabulary->kind == TREE_MAP)
        return fail_at(error, vocabulary->place, "vocabulary must be a list of tokens, or a file");
    for (size_t i = 0; vocabulary && i < vocabulary->count; i++)
        if (vocabulary->entries[i].value->kind != TREE_SCALAR)
            return fail_at(error, vocabulary->entries[i].value->place,
                           "this token of the vocabulary is not text; put it in quotes");
    return true;
}

bool text_options_check(void *record, const Tree *written, Error *error)
{
    TextOptions *options = record;
    if (options->output_mode != TEXT_INT && options->output_sequence_length > 0)
        return fail_at(error, tree_place(written, "output_sequence_length"),
                       "output_sequence_length needs output_mode: int");
    if (options->pad_to_max_tokens && options->max_tokens < 0)
        return fail_at(error, tree_place(written, "pad_to_max_tokens"),
                       "pad_to_max_tokens needs max_tokens");
    if (options->max_tokens == (long)text_first_index(options))
        return fail_at(error, tree_place(written, "max_tokens"),
                       "max_tokens leaves no index for a token; raise it");
    if (options->ngrams && options->split == TEXT_SPLIT_NONE)
        return fail_at(error, options->ngrams->place,
                       "ngrams needs split: whitespace or split: character");
    options->tokenizer = (Tokenizer){.standardize = options->standardize, .split = options->split};
    tokenizer_prepare(&options->tokenizer);
    return read_widths(options->ngrams, &options->tokenizer, error) &&
           check_vocabulary(options, written, error);
}
