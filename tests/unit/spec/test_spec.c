#include "support/sandbox.h"

#include "cli/help/outline.h"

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

static void check_fields(Sandbox *box, const char *owner, const Record *record)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        if (!field->help)
            error_set(&box->error, STATUS_USAGE, "%s.%s has no help", owner, field->name);
        void *value = pool_alloc(&box->pool, 1, record->size);
        if (field->fallback &&
            !field_read(&box->pool, field, parse(box, field->fallback), value, &box->error))
            error_prepend(&box->error, "%s refuses its own default: ", owner);
        assert_string_equal(box->error.message, "");
    }
}

static void every_field_has_help_and_accepts_its_default(void **state)
{
    Sandbox *box = *state;
    Outline outline = outline_make(&box->pool);
    assert_true(outline.section_count > 5 && outline.family_count > 5);
    for (size_t i = 0; i < outline.section_count; i++)
        check_fields(box, outline.sections[i].path, outline.sections[i].record);
    for (size_t i = 0; i < outline.family_count; i++) {
        const Family *family = outline.families[i];
        check_fields(box, family->noun, &family->common);
        for (const ComponentType *const *type = family->types; *type; type++)
            check_fields(box, (*type)->name, &(*type)->options);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        SANDBOX_TEST(own_keys_win_and_then_the_earlier_merge),
        SANDBOX_TEST(any_text_survives_writing),
        SANDBOX_TEST(an_assignment_leaves_the_original),
        SANDBOX_TEST(every_field_has_help_and_accepts_its_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
