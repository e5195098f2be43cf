/* The reader of checkpoints' JSON, held to Jansson. */
#include "spec/json_parse.h"
#include "spec/tree_json.h"
#include "support/sandbox.h"

static const char *const documents[] = {
    "{\"a\": [1, -0.5e+3, 0, true, false, null], \"\": {}, \"b\": []}\r\n\t ",
    "[\"\\\"\\\\\\/\\b\\f\\n\\r\\t\", \"\\u00e9\\u20AC\\ud83d\\ude00 \xc3\xa9\x7f\", \"1\"]",
    "{\"k\": 1, \"\\u006b\": 2}",
    "[\"\\ude00\\ud83d\", \"\\u0000\", 01, 1., .5, +1, nul]",
};

/* Both refuse it, or both make the same of it. Returns which. */
static bool compare(const char *text)
{
    MemoryPool pool = {0};
    Error error;
    json_error_t problem;
    json_t *theirs = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &problem);
    const Tree *tree = tree_parse_json(&pool, (Bytes){text, strlen(text)}, (Place){0}, &error);
    json_t *ours = tree ? tree_to_json(tree) : NULL;
    /* A tree keeps the digits of any number. */
    bool overflows = !theirs && json_error_code(&problem) == json_error_numeric_overflow;
    bool agrees = overflows || (theirs ? json_equal(ours, theirs) : !ours);
    if (!agrees)
        print_error("%s\n", text);
    assert_true(agrees);
    json_decref(ours);
    json_decref(theirs);
    pool_free(&pool);
    return tree != NULL;
}

static void any_change_of_one_byte_is_read_as_jansson_reads_it(void **state)
{
    (void)state;
    static const char marks[] = "\"\\{}[],:-+.019deEu \n\xc3"; /* its zero cuts the text short */
    for (size_t d = 0; d < COUNT_OF(documents); d++) {
        assert_true(compare(documents[d]) == (d < 2));
        for (size_t at = 0; documents[d][at]; at++) {
            for (size_t m = 0; m < sizeof marks; m++) {
                ShortText changed = short_printf("%s", documents[d]);
                changed.text[at] = marks[m];
                compare(changed.text);
            }
        }
    }
}

static void deep_nesting_is_refused(void **state)
{
    (void)state;
    enum { DEPTH = 1 << 20 };
    MemoryPool pool = {0};
    Error error;
    Bytes brackets = {memset(pool_alloc(&pool, DEPTH + 1, 1), '[', DEPTH), DEPTH};
    assert_null(tree_parse_json(&pool, brackets, (Place){0}, &error));
    assert_non_null(strstr(error.message, "nested too deeply"));
    pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_change_of_one_byte_is_read_as_jansson_reads_it),
        cmocka_unit_test(deep_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
