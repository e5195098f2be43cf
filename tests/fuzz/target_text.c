/* A text, from which a vocabulary is learnt and by which it is then encoded. An input is the
 * options of a TextVectorization, a zero and the text. */
#include "features/feature_set.h"
#include "features/text/vocabulary_fit.h"
#include "formats/text/encoding.h"
#include "fuzz.h"
#include "spec/tree_json.h"

enum { MOST_ELEMENTS = 1 << 16 };

static bool read_options(MemoryPool *pool, const char *yaml, List *features, Error *error)
{
    const Field field = {.name = "features",
                         .kind = FIELD_MAP,
                         .item =
                             &(const Field){.kind = FIELD_COMPONENT, .family = &feature_family}};
    yaml = pool_printf(pool, "text: {type: TextVectorization, %s}", yaml);
    const Tree *tree = tree_parse(pool, bytes_of_text(yaml), "options", error);
    if (!tree || !field_read(pool, &field, tree, features, error))
        return false;
    if (!features_are_one_text(features))
        return fail(error, STATUS_USAGE, "these are not the options of one text");
    return true;
}

static const FeatureSet *fit(MemoryPool *pool, const List *features, Bytes text, Error *error)
{
    const TextOptions *options = LIST_AT(*features, Component, 0).options;
    TokenCounts counts = {0};
    bool is_counted = token_counts_add(&counts, &options->tokenizer, text, error);
    json_t *state = is_counted ? vocabulary_fit(options, &counts, error) : NULL;
    pool_free(&counts.pool);
    if (!state)
        return NULL;
    json_t *states = json_pack("[o]", state);
    const Tree *tree = tree_from_json(pool, states, features->places[0]);
    json_decref(states);
    return feature_set_new(pool, features, tree, error);
}

static void expect_known(MemoryPool *pool, const Vocabulary *vocabulary, Bytes text)
{
    TokenStream stream = token_stream(&vocabulary->options->tokenizer, text);
    char *spelling = pool_alloc(pool, 2 * text.size + 1, 1);
    for (Token token; token_next(&stream, &token);) {
        token_spell(token, spelling);
        const char *found = vocabulary_token(vocabulary, vocabulary_index(vocabulary, token));
        fuzz_expect(text_equal(found, spelling), "each token that was learnt has its own index");
    }
}

bool fuzz_text(MemoryPool *pool, Bytes input, Error *error)
{
    List features;
    if (!read_options(pool, fuzz_take_text(pool, &input), &features, error))
        return false;
    Bytes text = bytes_of_text(encoding_to_utf8(pool, input));
    const FeatureSet *set = fit(pool, &features, text, error);
    if (!set)
        return false;
    const Vocabulary *vocabulary = set->items[0].text;
    if (!vocabulary->options->vocabulary && vocabulary->options->max_tokens < 0)
        expect_known(pool, vocabulary, text);
    if (set->width <= MOST_ELEMENTS)
        vocabulary_encode(vocabulary, input, 0,
                          &(EncodedSample){.values = pool_alloc(pool, set->width, sizeof(float))});
    return true;
}
