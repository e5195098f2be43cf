#include "support/sandbox.h"

#include "features/text/vocabulary.h"
#include "features/text/vocabulary_fit.h"
#include "spec/tree_json.h"

/* Null on failure. */
static const Vocabulary *fitted(Sandbox *box, const char *yaml, const char *text)
{
    static const Record options_record = {
        .size = sizeof(TextOptions), .fields = text_option_fields, .check = text_options_check};
    static const Record state_record = {.size = sizeof(Vocabulary), .fields = vocabulary_fields};
    MemoryPool *pool = &box->pool;
    TextOptions *options = POOL_NEW(pool, TextOptions);
    const Tree *tree = tree_parse(pool, bytes_of_text(yaml), "test", &box->error);
    if (!record_read(pool, &options_record, "it", tree, options, &box->error))
        return NULL;
    TokenCounts counts = {0};
    assert_true(token_counts_add(&counts, &options->tokenizer, bytes_of_text(text), &box->error));
    json_t *json = vocabulary_fit(options, &counts, &box->error);
    pool_free(&counts.pool);
    if (!json)
        return NULL;
    tree = tree_from_json(pool, json, tree->place);
    json_decref(json);
    Vocabulary *vocabulary = POOL_NEW(pool, Vocabulary);
    assert_non_null(record_read(pool, &state_record, "it", tree, vocabulary, &box->error));
    vocabulary_prepare(pool, vocabulary, options);
    return vocabulary;
}

static void a_text_comes_back_from_its_indices(void **state)
{
    Sandbox *box = *state;
    static const struct {
        const char *options, *text, *tokens;
    } cases[] = {
        {"{}", " It's\tÉTÉ ... now\n", "its|ÉtÉ|now|"},
        {"{ngrams: [3, 2]}", "a , b!\n c.", "a b c|a b|b c|"},
        {"{split: character, standardize: null}", "Né\n!", "N|é|\n|!|"},
        {"{split: character, ngrams: [2]}", "a. é", "a  |  é|"},
        {"{split: null, standardize: lower}", " A  b.", " a  b.|"},
        {"{max_tokens: 4, output_sequence_length: 5}", "a b c a", "a|[UNK]|c|a||"},
        {"{vocabulary: ['', '[UNK]', b]}", "a b", "[UNK]|b|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Vocabulary *vocabulary = fitted(box, cases[i].options, cases[i].text);
        assert_non_null(vocabulary);
        float *indices = pool_alloc(&box->pool, vocabulary->width, sizeof *indices);
        vocabulary_encode(vocabulary, bytes_of_text(cases[i].text), 0,
                          &(EncodedSample){.values = indices});
        Text tokens = {0};
        for (size_t j = 0; j < vocabulary->width; j++)
            text_printf(&tokens, "%s|", vocabulary_token(vocabulary, (size_t)indices[j]));
        assert_string_equal(text_finish(&tokens, &box->pool), cases[i].tokens);
    }
}

static void options_that_cannot_work_are_refused(void **state)
{
    Sandbox *box = *state;
    static const char *const cases[][2] = {
        {"{output_mode: count, output_sequence_length: 3}", "needs output_mode: int"},
        {"{pad_to_max_tokens: true}", "needs max_tokens"},
        {"{max_tokens: 2}", "leaves no index"},
        {"{ngrams: 2, split: none}", "ngrams needs split"},
        {"{ngrams: []}", "must list from 1"},
        {"{ngrams: [3]}", "have no tokens"},
        {"{vocabulary: []}", "has no tokens"},
        {"{vocabulary: [a, null]}", "put it in quotes"},
        {"{vocabulary: [a, '']}", "an empty token"},
        {"{vocabulary: [a, b, a]}", "'a' twice"},
        {"{vocabulary: [a, b], max_tokens: 3}", "needs 4 indices"},
        {"{vocabulary: [a], output_mode: tf_idf}", "needs idf_weights"},
        {"{vocabulary: [a], output_mode: tf_idf, idf_weights: [1, 2]}", "2 idf_weights"},
        {"{idf_weights: [1]}", "needs a vocabulary"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(fitted(box, cases[i][0], "a b"));
        assert_non_null(strstr(box->error.message, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_text_comes_back_from_its_indices),
        SANDBOX_TEST(options_that_cannot_work_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
