#include "support/sandbox.h"

#include <string.h>

#include "base/text/unicode.h"

static void width_counts_columns(void **state)
{
    (void)state;
    assert_int_equal(unicode_width("café"), 4);
    assert_int_equal(unicode_width("cafe\u0301"), 4);
    assert_int_equal(unicode_width("猫と犬"), 6);
    assert_int_equal(unicode_width("caf\xe9"), 4);
}

static void a_cut_falls_between_characters(void **state)
{
    (void)state;
    assert_int_equal(unicode_cut_bytes("猫と犬", 8), 6);
    assert_int_equal(unicode_cut_bytes("猫と犬", 100), 9);
    assert_int_equal(unicode_cut_width("猫と犬", 3), 3);
    assert_int_equal(unicode_cut_width("e\u0301x", 1), 3);
}

static void what_is_not_utf8_is_found_and_mended(void **state)
{
    Sandbox *box = *state;
    static const char *const invalid[] = {"\xe9", "\xc0\x80", "\xed\xa0\x80", "\xe7\x8c",
                                          "\xf4\x90\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(unicode_is_valid(invalid[i], strlen(invalid[i])));
    assert_true(unicode_is_valid("é\0z", 4));
    assert_string_equal(unicode_make_valid(&box->pool, "café"), "café");
    assert_string_equal(unicode_make_valid(&box->pool, "é or \xe9"), "?? or ?");
}

static void case_is_ignored_in_any_alphabet(void **state)
{
    (void)state;
    assert_int_equal(unicode_compare_caseless("Été", "éTÉ"), 0);
    assert_int_equal(unicode_compare_caseless("ΟΔΟΣ", "οδος"), 0);
    assert_true(unicode_compare_caseless("a", "AB") < 0);
    assert_true(unicode_compare_caseless("b", "AB") > 0);
    assert_int_not_equal(unicode_compare_caseless("\xe9", "\xe8"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(width_counts_columns),
        cmocka_unit_test(a_cut_falls_between_characters),
        SANDBOX_TEST(what_is_not_utf8_is_found_and_mended),
        cmocka_unit_test(case_is_ignored_in_any_alphabet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
