/* The order of a pass, in memory and through the queue. Worth running under ThreadSanitizer. */
#include <sys/stat.h>

#include "support/samples.h"

enum { ROWS = 300, BAD_EVERY = 50 };

/* Row r is (r, 2r), in three classes of 50, 100 and 150 rows, one after another. */
static size_t class_of(size_t row)
{
    return (size_t)(row >= 50) + (row >= 150);
}

static void write_table(Sandbox *box, bool with_bad_rows)
{
    Text text = {0};
    text_add(&text, "a,b,label\n");
    for (size_t row = 0; row < ROWS; row++)
        text_printf(&text, "%zu,%zu%s,%zu\n", row, 2 * row,
                    with_bad_rows && row % BAD_EVERY == 7 ? "?" : "", class_of(row));
    sandbox_write(box, "t", text_finish(&text, &box->pool));
}

static Dataset *open_table(Sandbox *box, Ports *model, const char *pipeline)
{
    return samples_open(box, model, pool_printf(&box->pool, "{train: t, pipeline: {%s}}", pipeline),
                        NULL);
}

/* Also checks that every sample is whole, and comes once. */
static Samples read_table(Sandbox *box, const char *pipeline, DataPass pass)
{
    Ports model = ports_of_labels(SHAPE(2), 3);
    Dataset *dataset = open_table(box, &model, pipeline);
    Samples samples = samples_pass(box, &model, dataset, pass);
    dataset_close(dataset);
    bool seen[ROWS] = {0};
    for (size_t i = 0; i < samples.rows; i++) {
        uint32_t row = samples.ids[i];
        assert_false(seen[row]);
        seen[row] = true;
        assert_true(samples.values[0][2 * i] == row && samples.values[0][2 * i + 1] == 2 * row);
        assert_true(samples.values[1][i] == class_of(row));
    }
    return samples;
}

static const DataPass shuffled = {.batch_size = 16, .shuffle = true, .epoch = 3};

static void only_the_seed_and_the_buffer_decide_the_order(void **state)
{
    Sandbox *box = *state;
    write_table(box, false);
    Samples expected = read_table(box, "shuffle_buffer: 200", shuffled);
    assert_int_equal(expected.rows, ROWS);
    const char *const settings[] = {"threads: 1",  "threads: 7",    "threads: 3, capacity: 1",
                                    "prefetch: 1", "cache: memory", "cache: file",
                                    "cache: file"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Samples samples = read_table(
            box, pool_printf(&box->pool, "stream: true, shuffle_buffer: 200, %s", settings[i]),
            shuffled);
        samples_expect_equal(&samples, &expected);
    }
    Samples next_epoch = read_table(box, "shuffle_buffer: 200",
                                    (DataPass){.batch_size = 16, .shuffle = true, .epoch = 4});
    assert_memory_not_equal(next_epoch.ids, expected.ids, ROWS * sizeof *expected.ids);
    Ports model = ports_of_labels(SHAPE(2), 3);
    model.seed = 2;
    Dataset *dataset = open_table(box, &model, "shuffle_buffer: 200");
    assert_memory_not_equal(samples_pass(box, &model, dataset, shuffled).ids, expected.ids,
                            ROWS * sizeof *expected.ids);
    dataset_close(dataset);
}

static void the_shuffle_buffer_has_exactly_its_size(void **state)
{
    write_table(*state, false);
    Ports model = ports_of_labels(SHAPE(2), 3);
    Dataset *dataset = open_table(*state, &model, "stream: true, shuffle_buffer: 5");
    assert_int_equal(model.notices.warnings, 1); /* too small for sorted rows */
    Samples samples = samples_pass(*state, &model, dataset, shuffled);
    long earliest = 0;
    for (long i = 0; i < (long)samples.rows; i++)
        earliest = samples.ids[i] - i > earliest ? samples.ids[i] - i : earliest;
    assert_int_equal(earliest, 4);
    dataset_close(dataset);
}

static void resumes_and_parts_take_their_share(void **state)
{
    Sandbox *box = *state;
    write_table(box, true);
    const char *const pipelines[] = {"skip_corrupt: true", "skip_corrupt: true, stream: true",
                                     "skip_corrupt: true, cache: file"};
    Samples whole = read_table(box, pipelines[0], shuffled);
    assert_int_equal(whole.rows, ROWS - ROWS / BAD_EVERY);
    for (size_t p = 0; p < COUNT_OF(pipelines); p++) {
        for (size_t parts = 1; parts <= 7; parts += 6) { /* the last batch has 6 rows */
            DataPass pass = shuffled;
            pass.skip = 5 * pass.batch_size;
            pass.parts = parts;
            size_t counts[ROWS] = {0};
            for (pass.part = 0; pass.part < parts; pass.part++) {
                Samples share = read_table(box, pipelines[p], pass);
                for (size_t i = 0; i < share.rows; i++) {
                    assert_int_equal(share.ids[i], whole.ids[share.positions[i]]);
                    counts[share.positions[i]]++;
                }
            }
            for (size_t position = 0; position < whole.rows; position++)
                assert_int_equal(counts[position], position >= pass.skip);
        }
    }
}

static void a_pass_may_be_abandoned_anywhere(void **state)
{
    Sandbox *box = *state;
    write_table(box, false);
    Ports model = ports_of_labels(SHAPE(2), 3);
    Dataset *dataset = open_table(box, &model, "stream: true, threads: 4, capacity: 20");
    Samples first = samples_pass(box, &model, dataset, shuffled);
    for (size_t batches = 0; batches < 22; batches++) {
        Batch batch;
        assert_true(dataset_begin(dataset, shuffled, &box->error));
        for (size_t i = 0; i < batches; i++) {
            assert_true(dataset_next(dataset, &batch, &box->error));
            assert_true(dataset_stats(dataset).fraction_full <= 1);
        }
    }
    Samples again = samples_pass(box, &model, dataset, shuffled);
    samples_expect_equal(&first, &again);
    assert_true(dataset_stats(dataset).streams && dataset_stats(dataset).seconds_waited > 0);

    sandbox_write(box, "t", "a,b,label\n1,2,0\n");
    Batch batch;
    assert_true(dataset_begin(dataset, shuffled, &box->error));
    assert_false(dataset_next(dataset, &batch, &box->error));
    sandbox_expect_error(box, STATUS_DATA, "changed while in use");
    dataset_close(dataset);
}

static void the_first_corrupt_sample_is_the_one_named(void **state)
{
    write_table(*state, true);
    Ports model = ports_of_labels(SHAPE(2), 3);
    samples_refuse(*state, &model, "{train: t, pipeline: {stream: true, threads: 8}}", STATUS_DATA,
                   "row 9,");
    Dataset *dataset = open_table(*state, &model, "skip_corrupt: true");
    assert_int_equal(dataset_stats(dataset).skipped, ROWS / BAD_EVERY);
    dataset_close(dataset);
}

static void validation_takes_the_tail_or_a_share_of_each_class(void **state)
{
    Sandbox *box = *state;
    write_table(box, false);
    for (int i = 0; i < 4; i++) {
        bool stratify = i & 1;
        Ports model = ports_of_labels(SHAPE(2), 3);
        Dataset *validation = NULL;
        const char *yaml = pool_printf(
            &box->pool, "{train: t, validation_split: 0.2, stratify: %s, pipeline: {stream: %s}}",
            stratify ? "true" : "false", i & 2 ? "true" : "false");
        Dataset *train = samples_open(box, &model, yaml, &validation);
        Samples kept = samples_pass(box, &model, train, shuffled),
                held = samples_pass(box, &model, validation, shuffled);
        size_t counts[ROWS] = {0}, classes[3] = {0};
        for (size_t k = 0; k < kept.rows; k++)
            counts[kept.ids[k]]++;
        for (size_t h = 0; h < held.rows; h++) {
            counts[held.ids[h]]++;
            classes[class_of(held.ids[h])]++;
            assert_true(stratify || held.ids[h] >= 240);
        }
        for (size_t row = 0; row < ROWS; row++)
            assert_int_equal(counts[row], 1);
        assert_memory_equal(classes, (stratify ? (size_t[]){10, 20, 30} : (size_t[]){0, 0, 60}),
                            sizeof classes);
        assert_int_equal(model.notices.warnings, !stratify);
        assert_true(dataset_hash(train) != dataset_hash(validation));
        dataset_close(train);
        dataset_close(validation);
    }
}

static uint64_t hash_of(Sandbox *box, const char *table, const char *pipeline)
{
    sandbox_write(box, "t", table);
    Ports model = ports_of_labels(SHAPE(1), 2);
    Dataset *dataset = open_table(box, &model, pipeline);
    assert_non_null(dataset);
    uint64_t hash = dataset_hash(dataset);
    dataset_close(dataset);
    return hash;
}

static void the_hash_follows_the_samples(void **state)
{
    const char *const pipelines[] = {"", "stream: true", "cache: file"};
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        uint64_t hash = hash_of(*state, "a,y\n1,0\n2,1\n", pipelines[i]);
        assert_true(hash_of(*state, "a,y\r\n1,0\r\n2,1\r\n", pipelines[i]) == hash);
        assert_true(hash_of(*state, "a,y\n2,1\n1,0\n", pipelines[i]) != hash);
        assert_true(hash_of(*state, "a,y\n1,0\n2,0\n", pipelines[i]) != hash);
    }
}

static ino_t inode_of(const char *path)
{
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_ino;
}

static void a_cache_is_reused_only_for_the_same_data(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_input(SHAPE(1));
    const char *plain = "{train: t, pipeline: {cache: file}}";
    sandbox_write(box, "t", "1\n2\n");
    samples_read(box, &model, plain);
    ino_t written = inode_of("file");
    assert_true(samples_read(box, &model, plain).values[0][1] == 2);
    assert_true(inode_of("file") == written);
    sandbox_write(box, "t", "1\n3\n");
    assert_true(samples_read(box, &model, plain).values[0][1] == 3);
    assert_true(
        samples_read(box, &model, "{train: {x: {path: t, scale: 2}}, pipeline: {cache: file}}")
            .values[0][1] == 6);
    samples_refuse(box, &model, "{train: t, pipeline: {cache: t}}", STATUS_RESOURCE, "not a cache");
    assert_string_equal(sandbox_read(box, "t").data, "1\n3\n");
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(only_the_seed_and_the_buffer_decide_the_order),
        SANDBOX_TEST(the_shuffle_buffer_has_exactly_its_size),
        SANDBOX_TEST(resumes_and_parts_take_their_share),
        SANDBOX_TEST(a_pass_may_be_abandoned_anywhere),
        SANDBOX_TEST(the_first_corrupt_sample_is_the_one_named),
        SANDBOX_TEST(validation_takes_the_tail_or_a_share_of_each_class),
        SANDBOX_TEST(the_hash_follows_the_samples),
        SANDBOX_TEST(a_cache_is_reused_only_for_the_same_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
