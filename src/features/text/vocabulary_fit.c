#include "features/text/vocabulary_fit.h"

#include <stdlib.h>

#include "base/text/name_table.h"
#include "features/text/vocabulary.h"
#include "formats/text/encoding.h"

enum { MAX_FILE_BYTES = 1 << 28 };

typedef struct VocabularyEntry {
    const char *token;
    size_t uses;
    double weight;
} VocabularyEntry;

typedef struct ChosenTokens {
    VocabularyEntry *items;
    size_t count;
    double other_weight;
} ChosenTokens;

static double mean_weight(const ChosenTokens *chosen)
{
    double sum = 0;
    for (size_t i = 0; i < chosen->count; i++)
        sum += chosen->items[i].weight;
    return sum / (double)chosen->count;
}

/* The commonest come first, and Keras breaks ties by falling bytes. */
static int compare_entries(const void *a, const void *b)
{
    const VocabularyEntry *left = a, *right = b;
    if (left->uses != right->uses)
        return left->uses > right->uses ? -1 : 1;
    return strcmp(right->token, left->token);
}

static bool learn(MemoryPool *pool, const TextOptions *options, const TokenCounts *counts,
                  ChosenTokens *chosen, Error *error)
{
    chosen->items = pool_alloc(pool, counts->table.count, sizeof *chosen->items);
    for (size_t i = 0; i < counts->table.count; i++)
        if (!text_equal(counts->table.spellings[i], VOCABULARY_OTHER))
            chosen->items[chosen->count++] = (VocabularyEntry){
                .token = counts->table.spellings[i],
                .uses = counts->items[i].uses,
                .weight = log(1 + (double)counts->texts / (double)(1 + counts->items[i].texts)),
            };
    if (!chosen->count)
        return fail(error, STATUS_DATA,
                    "the training texts have no tokens; check standardize, split and ngrams");
    qsort(chosen->items, chosen->count, sizeof *chosen->items, compare_entries);
    if (options->max_tokens > 0)
        chosen->count =
            size_min(chosen->count, (size_t)options->max_tokens - text_first_index(options));
    chosen->other_weight = mean_weight(chosen);
    return true;
}

static bool list_given(MemoryPool *pool, const Tree *given, ChosenTokens *chosen, Error *error)
{
    for (size_t i = 0; i < given->count; i++)
        POOL_PUSH(pool, chosen->items, chosen->count,
                  (VocabularyEntry){.token = given->entries[i].value->text});
    if (given->kind == TREE_LIST)
        return true;
    Bytes file;
    if (!file_read(pool, given->text, MAX_FILE_BYTES, STATUS_DATA, &file, error))
        return false;
    char *rest = encoding_to_utf8(pool, bytes_after(file, encoding_bom_size(file)));
    while (rest && *rest) {
        char *line = strsep(&rest, "\n");
        if (text_ends_with(line, "\r"))
            line[strlen(line) - 1] = '\0';
        POOL_PUSH(pool, chosen->items, chosen->count, (VocabularyEntry){.token = line});
    }
    return true;
}

/* As a list from Keras's get_vocabulary does. */
static bool begins_with_reserved(const ChosenTokens *chosen, size_t first)
{
    if (chosen->count < first || !text_equal(chosen->items[first - 1].token, VOCABULARY_OTHER))
        return false;
    return first == 1 || !*chosen->items[0].token;
}

static bool check_given(MemoryPool *pool, const TextOptions *options, const ChosenTokens *chosen,
                        Error *error)
{
    Place place = options->vocabulary->place;
    size_t size = text_first_index(options) + chosen->count;
    if (!chosen->count)
        return fail_at(error, place, "the vocabulary has no tokens");
    if (options->max_tokens > 0 && size > (size_t)options->max_tokens)
        return fail_at(error, place, "the vocabulary needs %zu indices; raise max_tokens", size);
    NameTable seen = {0};
    for (size_t i = 0; i < chosen->count; i++) {
        const char *token = chosen->items[i].token;
        if (!*token)
            return fail_at(error, place, "the vocabulary has an empty token; remove it");
        if (name_table_add(pool, &seen, token, i) != i)
            return fail_at(error, place, "the vocabulary has '%.80s' twice; remove one", token);
    }
    return true;
}

static bool take_given(MemoryPool *pool, const TextOptions *options, ChosenTokens *chosen,
                       Error *error)
{
    if (!list_given(pool, options->vocabulary, chosen, error))
        return false;
    const List *weights = &options->idf_weights;
    if (weights->count && weights->count != chosen->count)
        return fail_at(error, options->vocabulary->place,
                       "the vocabulary has %zu tokens, but there are %zu idf_weights",
                       chosen->count, weights->count);
    for (size_t i = 0; i < weights->count; i++)
        chosen->items[i].weight = LIST_AT(*weights, double, i);
    chosen->other_weight = mean_weight(chosen);
    size_t first = text_first_index(options);
    if (begins_with_reserved(chosen, first))
        *chosen = (ChosenTokens){.items = chosen->items + first,
                                 .count = chosen->count - first,
                                 .other_weight = chosen->items[first - 1].weight};
    return check_given(pool, options, chosen, error);
}

static json_t *state_of(const TextOptions *options, const ChosenTokens *chosen, size_t longest)
{
    json_t *tokens = json_array();
    for (size_t i = 0; i < chosen->count; i++)
        json_array_append_new(tokens, json_text(chosen->items[i].token));
    json_t *state = json_pack("{s:o, s:I}", "vocabulary", tokens, "longest", (json_int_t)longest);
    if (options->output_mode != TEXT_TF_IDF)
        return state;
    json_t *weights = json_pack("[o]", json_float((float)chosen->other_weight));
    for (size_t i = 0; i < chosen->count; i++)
        json_array_append_new(weights, json_float((float)chosen->items[i].weight));
    json_object_set_new(state, "idf_weights", weights);
    return state;
}

json_t *vocabulary_fit(const TextOptions *options, const TokenCounts *counts, Error *error)
{
    MemoryPool pool = {0};
    ChosenTokens chosen = {0};
    bool ok = options->vocabulary ? take_given(&pool, options, &chosen, error)
                                  : learn(&pool, options, counts, &chosen, error);
    json_t *state = ok ? state_of(options, &chosen, counts->longest) : NULL;
    pool_free(&pool);
    return state;
}
