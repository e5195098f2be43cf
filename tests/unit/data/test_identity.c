/* Samples are paired by their names, and files must stay as they are while they are in use. */
#include <stdio.h>
#include <unistd.h>

#include "data/pipeline/name_match.h"
#include "support/samples.h"

#define IMAGE SHAPE(2, 2, 4)

static const char *const pipelines[] = {"{stream: false}", "{stream: true}"};

/* Images a, b and c differ from each other. */
static void put_image(Sandbox *box, const char *path, char which)
{
    static const char *const fixtures[] = {"grey.png", "rgb.jpg", "palette.png"};
    Bytes content;
    const char *fixture = path_join(&box->pool, "fixtures/images", fixtures[which - 'a']);
    assert_true(file_read(&box->pool, fixture, SIZE_MAX / 2, STATUS_DATA, &content, &box->error));
    assert_true(folder_make(path_folder(&box->pool, path), &box->error));
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(content.data, 1, content.size, file) == content.size &&
                fclose(file) == 0);
}

static void put_images(Sandbox *box, const char *folder, const char *affix)
{
    static const int numbers[] = {1, 2, 10};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_image(box, pool_printf(&box->pool, "%s/%d%s.png", folder, numbers[i], affix),
                  (char)('a' + i));
}

static const char *paired(Sandbox *box, const char *y, const char *pipeline)
{
    return pool_printf(&box->pool, "{train: {x: {path: x, resize: 2}, y: %s}, pipeline: %s}", y,
                       pipeline);
}

static void names_match_by_the_strictest_rule_that_serves(void **state)
{
    Sandbox *box = *state;
    static struct {
        const char *left[2], *right[2];
        size_t pairs;
    } cases[] = {
        {{"x/a.jpg", "x/b.jpg"}, {"y/b.png", "y/a.png"}, 2},
        {{"img_a.png", "img_b.png"}, {"b_manual1.png", "a_manual1.png"}, 2},
        {{"x/p/1.png", "x/q/1.png"}, {"y/q/1_m.png", "y/p/1_m.png"}, 2},
        {{"p/image.png", "q/image.png"}, {"q/mask.png", "p/mask.png"}, 2},
        {{"7", "12"}, {"x/012.png", "x/007.png"}, 2},
        {{"11.png", "12.png"}, {"22.png", "21.png"}, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NameMatch match =
            names_match(&box->pool, (NameList){cases[i].left, 2}, (NameList){cases[i].right, 2});
        assert_int_equal(match.count, cases[i].pairs);
        assert_int_equal(match.partners[0], cases[i].pairs ? 1 : NAME_ABSENT);
    }
}

static void masks_follow_their_images(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_values(IMAGE, IMAGE);
    put_images(box, "x", "");
    put_images(box, "y", "_mask");
    for (size_t p = 0; p < COUNT_OF(pipelines); p++) {
        Samples samples =
            samples_read(box, &model, paired(box, "{path: y, resize: 2}", pipelines[p]));
        assert_memory_equal(samples.values[0], samples.values[1],
                            3 * shape_size(IMAGE) * sizeof(float));
    }
    const char *by_order = paired(box, "{path: y, resize: 2, paired_by: order}", "{}");
    Samples samples = samples_read(box, &model, by_order);
    assert_true(samples.values[0][0] != samples.values[1][0]);
    assert_int_equal(rename("y/2_mask.png", "y/3_mask.png"), 0);
    samples_refuse(box, &model, paired(box, "{path: y, resize: 2}", "{}"), STATUS_DATA,
                   "x/2.png has no partner; y/3_mask.png has no partner");
}

static void folders_follow_the_table_that_names_them(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_labels(IMAGE, 3);
    put_images(box, "x", "");
    sandbox_write(box, "files", "file,label\n2.png,1\n10.png,2\n1.png,0\n");
    sandbox_write(box, "ids", "id,label\n2,1\n10,2\n1,0\n");
    Samples listed = samples_read(box, &model, "{train: {x: {path: ids, folder: x, resize: 2}}}");
    for (size_t p = 0; p < COUNT_OF(pipelines); p++) {
        Samples by_file = samples_read(box, &model, paired(box, "files", pipelines[p]));
        Samples by_id = samples_read(box, &model, paired(box, "ids", pipelines[p]));
        samples_expect_equal(&by_file, &listed);
        samples_expect_equal(&by_id, &listed);
    }
    samples_refuse(box, &model, "{train: files}", STATUS_DATA, "folder: FOLDER");
    samples_refuse(box, &model, "{train: ids}", STATUS_DATA, "folder: FOLDER");
    sandbox_write(box, "sorted", "file\nx/1.png\nx/2.png\nx/10.png\n");
    samples_refuse(box, &model, "{train: {x: {path: sorted, resize: 2}, y: files}}", STATUS_DATA,
                   "would be paired with '2.png'");
}

/* The rest of the pass that is under way must fail. */
static void expect_change(Sandbox *box, Dataset *dataset, const char *message)
{
    Batch batch;
    while (dataset_next(dataset, &batch, &box->error))
        assert_int_not_equal(dataset_batch_rows(dataset), 0);
    sandbox_expect_error(box, STATUS_DATA, message);
    dataset_close(dataset);
}

static void a_table_that_changes_ends_its_pass(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_labels(SHAPE(1), 2);
    for (int change = 0; change < 3; change++) {
        sandbox_write(box, "t", "a,label\n1,0\n2,1\n");
        sandbox_write(box, "new", "a,label\n1,1\n2,0\n");
        Dataset *dataset = samples_open(box, &model, "{train: t, pipeline: {stream: true}}", NULL);
        assert_true(dataset_begin(dataset, (DataPass){.batch_size = 1}, &box->error));
        if (change == 0)
            assert_int_equal(rename("new", "t"), 0);
        else if (change == 1)
            assert_int_equal(truncate("t", 12), 0);
        else
            sandbox_write(box, "t", "label,a\n1,0\n0,10\n");
        expect_change(box, dataset, "t changed while in use");
    }
}

static void a_streamed_image_that_changes_is_refused(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_input(IMAGE);
    put_images(box, "x", "");
    const char *yaml = "{train: {x: {path: x, resize: 2}}, pipeline: {stream: true}}";
    Dataset *dataset = samples_open(box, &model, yaml, NULL);
    put_image(box, "x/2.png", 'a');
    assert_true(dataset_begin(dataset, (DataPass){.batch_size = 1}, &box->error));
    expect_change(box, dataset, "x/2.png changed while in use");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLES_TEST(names_match_by_the_strictest_rule_that_serves),
        SAMPLES_TEST(masks_follow_their_images),
        SAMPLES_TEST(folders_follow_the_table_that_names_them),
        SAMPLES_TEST(a_table_that_changes_ends_its_pass),
        SAMPLES_TEST(a_streamed_image_that_changes_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
