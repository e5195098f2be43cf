#include "support/sandbox.h"

#include "spec/field.h"

static const Tree *parse(Sandbox *box, const char *yaml)
{
    const Tree *tree = tree_parse(&box->pool, (Bytes){yaml, strlen(yaml)}, "test", &box->error);
    assert_non_null(tree);
    return tree;
}

static const char *line_of(Sandbox *box, const Tree *tree)
{
    Text text = {0};
    tree_write_line(&text, tree);
    return text_finish(&text, &box->pool);
}

static void numbers_are_read_whole_or_not_at_all(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
    } good[] = {{"1E-7", 1e-7}, {"1 / 255", 1.0 / 255}, {"60_000", 6e4}, {"+.5", 0.5},
                {"010", 10},    {"-.inf", -INFINITY}};
    static const char *const bad[] = {"",   "1,5", "0x10", "1e",    "1/0", "1/2/3",
                                      "_1", "nan", "1 2",  "1.2.3", "5%"};
    double number;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(number_parse(good[i].text, &number) && number == good[i].value);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(number_parse(bad[i], &number));
}

static void own_keys_win_and_then_the_earlier_merge(void **state)
{
    const Tree *tree = parse(*state, "a: &a {p: 1, q: 1}\nb: &b {p: 2, q: 2, r: 2}\n"
                                     "c: {<<: [*a, *b], p: 3}");
    assert_string_equal(line_of(*state, tree_get(tree, "c")), "{p: 3, q: 1, r: 2}");
}

static void any_text_survives_writing(void **state)
{
    Sandbox *box = *state;
    static const char *const texts[] = {"",   "null", "~",    "a: b", "a #b", "*a",
                                        "<<", " a ",  "a\nb", "'\"",  "{a}",  "é\t"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Tree *map = tree_new(&box->pool, TREE_MAP, (Place){0});
        tree_add(&box->pool, map, texts[i], tree_text(&box->pool, texts[i], (Place){0}));
        const Tree *value = tree_get(parse(box, line_of(box, map)), texts[i]);
        assert_non_null(value);
        assert_int_equal(value->kind, TREE_SCALAR);
        assert_string_equal(value->text, texts[i]);
    }
}

static void an_assignment_leaves_the_original(void **state)
{
    Sandbox *box = *state;
    const Tree *before = parse(box, "{a: &a [1, B], b: *a}");
    const Tree *after = tree_assign(&box->pool, before, "b.1.c=2", &box->error);
    assert_string_equal(line_of(box, after), "{a: [1, B], b: [1, {type: B, c: 2}]}");
    assert_string_equal(line_of(box, before), "{a: [1, B], b: [1, B]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        SANDBOX_TEST(own_keys_win_and_then_the_earlier_merge),
        SANDBOX_TEST(any_text_survives_writing),
        SANDBOX_TEST(an_assignment_leaves_the_original),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
