/* Every fuzz target on its corpus: inputs named good-* are accepted, and the others refused. */
#include "../../fuzz/fuzz.h"
#include "support/sandbox.h"

static bool replay(MemoryPool *pool, const char *target, const char *path)
{
    Error error;
    Bytes input;
    assert_true(file_read(pool, path, 1 << 20, STATUS_DATA, &input, &error));
    bool good = text_starts_with(path_name(path), "good-");
    bool accepted = fuzz_try(target, input, &error);
    if (accepted != good)
        print_error("%s: %s\n", path, accepted ? "was accepted" : error.message);
    return accepted == good;
}

static void the_corpus_is_accepted_or_refused_as_named(void **state)
{
    (void)state;
    size_t wrong = 0;
    for (size_t t = 0; fuzz_target_name(t); t++) {
        MemoryPool pool = {0};
        Error error;
        char **names;
        size_t count;
        const char *folder = pool_printf(&pool, "tests/fuzz/corpus/%s", fuzz_target_name(t));
        assert_true(folder_list(&pool, folder, STATUS_DATA, &names, &count, &error));
        for (size_t i = 0; i < count; i++)
            wrong += !replay(&pool, fuzz_target_name(t), path_join(&pool, folder, names[i]));
        pool_free(&pool);
    }
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_is_accepted_or_refused_as_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
