/* The quick reader of checkpoints' specs, held to libyaml. */
#include "spec/simple_yaml.h"
#include "support/sandbox.h"
#include "train/spec.h"

static const char *const documents[] = {
    "a: two words\nb:\n  c: {d: [-1, \"x: y\", '#'], e: {}}\n  f: null\n\"g\": 1.0e-07\n",
    "a:\n- b: 1\n  c:\n  - - x\n    - []\n  d:\n    e: /f/*.g\n- 'null'\nb: ''\n",
    "- a\n- b: c\n",
};

static bool same_text(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

static bool same_place(Place a, Place b)
{
    return text_equal(a.file, b.file) && a.line == b.line && a.column == b.column;
}

static bool same_tree(const Tree *a, const Tree *b)
{
    if (a->kind != b->kind || a->is_text != b->is_text || a->count != b->count ||
        !same_text(a->text, b->text) || !same_place(a->place, b->place))
        return false;
    for (size_t i = 0; i < a->count; i++) {
        TreeEntry x = a->entries[i], y = b->entries[i];
        if (!same_text(x.key, y.key) || !same_place(x.place, y.place) ||
            !same_tree(x.value, y.value))
            return false;
    }
    return true;
}

/* It is declined, or both make the same of it. Returns whether it was read. */
static bool compare(const char *text)
{
    MemoryPool pool = {0};
    Error error;
    const Tree *ours = simple_yaml_parse(&pool, text, "test");
    const Tree *theirs = ours ? tree_parse(&pool, bytes_of_text(text), "test", &error) : NULL;
    bool agrees = !ours || (theirs && same_tree(ours, theirs));
    if (!agrees)
        print_error("libyaml %s:\n%s\n", theirs ? "differs on" : "refuses", text);
    assert_true(agrees);
    pool_free(&pool);
    return ours != NULL;
}

static void any_change_of_one_byte_is_declined_or_read_as_libyaml_reads_it(void **state)
{
    (void)state;
    size_t read = 0, declined = 0;
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        const char *text = documents[i];
        assert_true(compare(text));
        for (int at = 0; text[at]; at++) {
            for (int byte = 0; byte <= UINT8_MAX; byte++) {
                MemoryPool pool = {0};
                const char mark[] = {(char)byte, '\0'}; /* zero adds nothing */
                for (int removed = 0; removed <= 1; removed++) {
                    const char *rest = text + at + removed;
                    bool is_read = compare(pool_printf(&pool, "%.*s%s%s", at, text, mark, rest));
                    read += is_read;
                    declined += !is_read;
                }
                pool_free(&pool);
            }
        }
    }
    assert_true(read > 1000 && declined > 1000);
}

static char *repeated(MemoryPool *pool, const char *piece, size_t times)
{
    Text text = {0};
    for (size_t i = 0; i < times; i++)
        text_add(&text, piece);
    return text_finish(&text, pool);
}

static void the_limits_of_a_tree_hold(void **state)
{
    (void)state;
    MemoryPool pool = {0};
    for (size_t depth = TREE_MAX_DEPTH; depth <= TREE_MAX_DEPTH + 1; depth++) {
        const char *blocks = pool_printf(&pool, "%sa\n", repeated(&pool, "- ", depth));
        const char *flows = pool_printf(&pool, "- %s%s\n", repeated(&pool, "[", depth - 1),
                                        repeated(&pool, "]", depth - 1));
        assert_int_equal(compare(blocks), depth == TREE_MAX_DEPTH);
        assert_int_equal(compare(flows), depth == TREE_MAX_DEPTH);
    }
    assert_false(compare(repeated(&pool, "- a\n", TREE_MAX_NODES)));
    assert_false(compare(pool_printf(&pool, "%s: 1\n", repeated(&pool, "k", 2000))));
    pool_free(&pool);
}

static void the_specs_that_checkpoints_hold_are_simple(void **state)
{
    (void)state;
    static const char *const names[] = {"char-gpt",  "depth-normals", "flowers-table", "forecast",
                                        "mnist-cnn", "resnet20",      "steering"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        MemoryPool pool = {0};
        Spec spec;
        Error error;
        const char *path = pool_printf(&pool, "specs/%s.yaml", names[i]);
        assert_true(spec_load(&pool, path, NO_OVERRIDES, &spec, &error));
        spec.resolved = tree_set(&pool, spec.resolved, "data.dir", /* not the checkout's name */
                                 tree_text(&pool, "/data", (Place){0}), &error);
        assert_true(compare(spec_text(&pool, &spec)));
        pool_free(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_change_of_one_byte_is_declined_or_read_as_libyaml_reads_it),
        cmocka_unit_test(the_limits_of_a_tree_hold),
        cmocka_unit_test(the_specs_that_checkpoints_hold_are_simple),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
