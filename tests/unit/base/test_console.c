#include "support/sandbox.h"

#include "base/text/distinct.h"
#include "base/text/fold.h"
#include "base/text/unicode.h"

static const char *folded(Sandbox *box, const char *line, size_t width)
{
    Text text = {0};
    fold_line(&text, line, width, 2);
    return text_finish(&text, &box->pool);
}

static const char *folded_row(Sandbox *box, const char *line, size_t width)
{
    Text text = {0};
    fold_row(&text, line, width);
    return text_finish(&text, &box->pool);
}

static void a_line_breaks_at_a_space_a_slash_or_the_edge(void **state)
{
    Sandbox *box = *state;
    assert_string_equal(folded(box, "one two three", 0), "one two three\n");
    assert_string_equal(folded(box, "one two three", 7), "one two\n  three\n");
    assert_string_equal(folded(box, "logs/fit/run", 10), "logs/fit/\n  run\n");
    assert_string_equal(folded(box, "猫と犬と鳥", 7), "猫と犬\n  と鳥\n");
    assert_string_equal(folded(box, "go on: cnet train x", 16), "go on:\n  cnet train x\n");
}

static void words_stay_in_their_column_if_it_has_room(void **state)
{
    Sandbox *box = *state;
    assert_string_equal(folded_row(box, "-q  show no notes", 12), "-q  show no\n    notes\n");
    assert_string_equal(folded_row(box, "--quiet  no notes", 12), "--quiet\n  no notes\n");
}

static void a_shortened_name_keeps_both_ends(void **state)
{
    Sandbox *box = *state;
    assert_string_equal(unicode_shorten(&box->pool, "abcdefghij", 7), "ab...ij");
    assert_string_equal(unicode_shorten(&box->pool, "猫と犬と鳥", 9), "猫...鳥");
}

static void a_new_name_displaces_no_other(void **state)
{
    Sandbox *box = *state;
    const char *names[] = {"file", "a", "a", "a.1"};
    distinct_names(&box->pool, names, COUNT_OF(names), (const char *[]){"file", NULL});
    const char *expected[] = {"file.1", "a", "a.2", "a.1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(names[i], expected[i]);
}

static void the_same_warning_is_given_once(void **state)
{
    (void)state;
    Notices notices = {0};
    for (int i = 0; i < 6; i++)
        notice_warn(&notices, "number %d of two in this test", i % 2 + 1);
    assert_int_equal(notices.warnings, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(a_line_breaks_at_a_space_a_slash_or_the_edge),
        SANDBOX_TEST(words_stay_in_their_column_if_it_has_room),
        SANDBOX_TEST(a_shortened_name_keeps_both_ends),
        SANDBOX_TEST(a_new_name_displaces_no_other),
        cmocka_unit_test(the_same_warning_is_given_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
