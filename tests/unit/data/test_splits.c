/* Which rows each split gets. */
#include "formats/bytes.h"
#include "support/samples.h"

enum { ROWS = 100, CLASSES = 3 };

/* Sorted: 20, 30 and 50 rows. */
static size_t class_of(size_t row)
{
    return (size_t)(row >= 20) + (row >= 50);
}

static void write_table(Sandbox *box)
{
    Text text = {0};
    text_add(&text, "row,label\n");
    for (size_t row = 0; row < ROWS; row++)
        text_printf(&text, "%zu,%zu\n", row, class_of(row));
    sandbox_write(box, "t", text_finish(&text, &box->pool));
}

typedef struct Membership {
    bool has[ROWS];
    size_t count, classes[CLASSES];
} Membership;

static Membership rows_of(Sandbox *box, const char *yaml, SplitName split, uint64_t seed)
{
    Ports model = ports_of_labels(SHAPE(1), CLASSES);
    model.seed = seed;
    const Tree *tree = tree_parse(&box->pool, bytes_of_text(yaml), "spec", &box->error);
    DataSpec spec = {0};
    assert_non_null(record_read(&box->pool, &data_record, "data", tree, &spec, &box->error));
    DataRequest request = ports_request(&model);
    Dataset *dataset = data_open(&spec, split, &request, &box->error);
    Samples samples = samples_pass(box, &model, dataset, (DataPass){.batch_size = 7});
    Membership members = {.count = samples.rows};
    for (size_t i = 0; i < samples.rows; i++) {
        size_t row = (size_t)samples.values[0][i];
        assert_int_equal(dataset_source_row(dataset, samples.ids[i]), row);
        assert_int_equal((size_t)samples.values[1][i], class_of(row));
        members.has[row] = true;
        members.classes[class_of(row)]++;
    }
    dataset_close(dataset);
    return members;
}

static bool are_same(Membership a, Membership b)
{
    return memcmp(a.has, b.has, sizeof a.has) == 0;
}

static void assert_range(Membership members, size_t first, size_t end)
{
    assert_int_equal(members.count, end - first);
    for (size_t row = first; row < end; row++)
        assert_true(members.has[row]);
}

static void assert_partition(const Membership *parts, size_t count)
{
    for (size_t row = 0; row < ROWS; row++) {
        size_t owners = 0;
        for (size_t i = 0; i < count; i++)
            owners += parts[i].has[row];
        assert_int_equal(owners, 1);
    }
}

static void the_last_rows_test_and_those_before_them_validate(void **state)
{
    write_table(*state);
    const char *yaml = "{train: t, validation_split: 0.1, test_split: 0.2}";
    assert_range(rows_of(*state, yaml, SPLIT_TRAIN, 0), 0, 70);
    assert_range(rows_of(*state, yaml, SPLIT_VALIDATION, 0), 70, 80);
    assert_range(rows_of(*state, yaml, SPLIT_TEST, 0), 80, 100);
    assert_range(rows_of(*state, "{train: t, validation: t, test_split: 0.2}", SPLIT_TRAIN, 0), 0,
                 80);
}

static void random_splits_depend_on_the_split_seed_alone(void **state)
{
    Sandbox *box = *state;
    write_table(box);
    for (int stratify = 0; stratify < 2; stratify++) {
        const char *start =
            pool_printf(&box->pool, "{train: t, validation_split: 0.1, test_split: 0.2, %s: true",
                        stratify ? "stratify" : "random_split");
        const char *plain = pool_printf(&box->pool, "%s}", start);
        const char *streamed = pool_printf(&box->pool, "%s, pipeline: {stream: true}}", start);
        const char *reseeded = pool_printf(&box->pool, "%s, split_seed: 1}", start);
        Membership parts[SPLIT_COUNT];
        for (size_t split = 0; split < SPLIT_COUNT; split++) {
            parts[split] = rows_of(box, plain, split, 0);
            assert_true(are_same(parts[split], rows_of(box, streamed, split, 7)));
            assert_false(are_same(parts[split], rows_of(box, reseeded, split, 0)));
        }
        assert_partition(parts, SPLIT_COUNT);
        assert_int_equal(parts[SPLIT_VALIDATION].count, 10);
        assert_int_equal(parts[SPLIT_TEST].count, 20);
        if (!stratify)
            continue;
        size_t bytes = sizeof parts->classes;
        assert_memory_equal(parts[SPLIT_VALIDATION].classes, ((size_t[]){2, 3, 5}), bytes);
        assert_memory_equal(parts[SPLIT_TEST].classes, ((size_t[]){4, 6, 10}), bytes);
    }
}

static void stratify_alone_follows_the_seed(void **state)
{
    write_table(*state);
    const char *yaml = "{train: t, validation_split: 0.2, stratify: true}";
    assert_false(are_same(rows_of(*state, yaml, SPLIT_VALIDATION, 1),
                          rows_of(*state, yaml, SPLIT_VALIDATION, 2)));
}

static void folds_share_out_every_class_and_spare_the_test_rows(void **state)
{
    enum { FOLDS = 3 };
    Sandbox *box = *state;
    write_table(box);
    Membership parts[FOLDS + 1];
    parts[FOLDS] = rows_of(box, "{train: t, test_split: 0.2, stratify: true}", SPLIT_TEST, 0);
    for (size_t i = 0; i < FOLDS; i++) {
        const char *yaml = pool_printf(&box->pool,
                                       "{train: t, validation_split: 0.5, test_split: 0.2, "
                                       "stratify: true, fold: {index: %zu, of: 3}}",
                                       i);
        parts[i] = rows_of(box, yaml, SPLIT_VALIDATION, i);
        Membership splits[] = {rows_of(box, yaml, SPLIT_TRAIN, i), parts[i], parts[FOLDS]};
        assert_partition(splits, COUNT_OF(splits));
        assert_in_range(parts[i].count, 26, 27);
        assert_in_range(parts[i].classes[0], 5, 6);
        assert_int_equal(parts[i].classes[1], 8);
    }
    assert_partition(parts, FOLDS + 1);
    Membership fold = rows_of(box, "{train: t, fold: {index: 4, of: 10}}", SPLIT_VALIDATION, 0);
    assert_memory_equal(fold.classes, ((size_t[]){2, 3, 5}), sizeof fold.classes);
}

static void rows_cuts_a_source(void **state)
{
    Sandbox *box = *state;
    write_table(box);
    assert_range(rows_of(box, "train: {x: {path: t, rows: 15..24}}", SPLIT_TRAIN, 0), 15, 25);
    assert_range(rows_of(box, "train: {x: {path: t, rows: ..-3}}", SPLIT_TRAIN, 0), 0, 98);
    const char *yaml = "{train: {x: {path: t, rows: 40..}}, validation_split: 0.5, "
                       "pipeline: {cache: kept}}";
    assert_range(rows_of(box, yaml, SPLIT_VALIDATION, 0), 70, 100);

    Ports model = ports_of_values(SHAPE(1), SHAPE(1));
    Samples next = samples_read(
        box, &model,
        "train: {x: {path: t, columns: row, rows: ..-2}, y: {path: t, columns: row, rows: 1..}}");
    assert_int_equal(next.rows, ROWS - 1);
    for (size_t i = 0; i < next.rows; i++)
        assert_true(next.values[0][i] == (float)i && next.values[1][i] == (float)(i + 1));
}

static void rows_cuts_every_format(void **state)
{
    static const char *const sources[][2] = {{"classes", "classes"},
                                             {"fortran.npy", "y.npy"},
                                             {"x.npy", "y.npy"},
                                             {"shard-*", "shard-*"}};
    Sandbox *box = *state;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Samples read[2];
        for (size_t first = 0; first < COUNT_OF(read); first++) {
            Ports model = ports_of_labels(SHAPE(4, 5, 3), CLASSES);
            const char *yaml = pool_printf(&box->pool,
                                           "{dir: fixtures/rows, train: {x: {path: %s, rows: "
                                           "%zu..}, y: {path: %s, rows: %zu..}}}",
                                           sources[i][0], first, sources[i][1], first);
            read[first] = samples_read(box, &model, yaml);
        }
        read[0].rows--;
        for (size_t port = 0; port < 2; port++)
            read[0].values[port] += read[0].sizes[port];
        samples_expect_equal(&read[0], &read[1]);
    }
}

static void rows_outside_the_range_give_no_errors_and_no_classes(void **state)
{
    Sandbox *box = *state;
    sandbox_write(box, "t", "a,label\n1,cat\n2,dog\n3,cat\nsix,all\n");
    Ports model = ports_of_labels(SHAPE(1), 2);
    Samples samples = samples_read(box, &model, "train: {x: {path: t, rows: ..2}}");
    assert_memory_equal(samples.values[1], ((float[]){0, 1, 0}), 3 * sizeof(float));
}

static void splits_that_cannot_be_made_are_refused(void **state)
{
    static const struct {
        const char *yaml;
        Status status;
        const char *message;
    } cases[] = {
        {"train: {x: {path: t, rows: 0..100}}", STATUS_DATA, "100 samples, which are 0..99"},
        {"train: {x: {path: t, rows: -101..}}", STATUS_DATA, "is not a range within"},
        {"train: {x: {path: t, rows: 9..3}}", STATUS_DATA, "is not a range within"},
        {"train: {x: {path: t, rows: 50}}", STATUS_USAGE, "rows must be a range"},
        {"{train: t, test: t, test_split: 0.1}", STATUS_USAGE, "both a test_split and"},
        {"{train: t, validation: t, fold: {index: 0, of: 2}}", STATUS_USAGE, "both a fold and"},
        {"{train: t, fold: {index: 2, of: 2}}", STATUS_USAGE, "counted from 0"},
        {"{train: t, fold: {index: 0, of: 101}}", STATUS_DATA, "too few for 101 folds"},
        {"{train: t, validation_split: 0.5, test_split: 0.5}", STATUS_USAGE, "none to train on"},
        {"{train: t, random_split: true}", STATUS_USAGE, "random_split needs"},
    };
    write_table(*state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Ports model = ports_of_labels(SHAPE(1), CLASSES);
        samples_refuse(*state, &model, cases[i].yaml, cases[i].status, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLES_TEST(the_last_rows_test_and_those_before_them_validate),
        SAMPLES_TEST(random_splits_depend_on_the_split_seed_alone),
        SAMPLES_TEST(stratify_alone_follows_the_seed),
        SAMPLES_TEST(folds_share_out_every_class_and_spare_the_test_rows),
        SAMPLES_TEST(rows_cuts_a_source),
        SAMPLES_TEST(rows_cuts_every_format),
        SAMPLES_TEST(rows_outside_the_range_give_no_errors_and_no_classes),
        SAMPLES_TEST(splits_that_cannot_be_made_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
