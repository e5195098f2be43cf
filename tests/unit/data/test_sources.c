/* Files written by NumPy, Pillow and TensorFlow: see tests/data/write_fixtures.py. */
#include "features/classes.h"
#include "support/samples.h"

#define ROW SHAPE(4, 5, 3)

static void expect_the_rows(Sandbox *box, const char *split)
{
    for (int stream = 0; stream < 2; stream++) {
        Ports model = ports_of_labels(ROW, 3);
        const char *yaml =
            pool_printf(&box->pool, "{dir: fixtures/rows, train: %s, pipeline: {stream: %s}}",
                        split, stream ? "true" : "false");
        Samples samples = samples_read(box, &model, yaml);
        assert_int_equal(samples.rows, 12);
        for (size_t row = 0; row < samples.rows; row++) {
            size_t label = row / 4;
            assert_true(samples.values[1][row] == label);
            for (size_t i = 0; i < 60; i++)
                assert_true(samples.values[0][row * 60 + i] == (31 * row + 7 * i) % 128);
        }
    }
}

static void every_format_gives_the_same_rows(void **state)
{
    Sandbox *box = *state;
    const char *const splits[] = {
        "{x: x.npy, y: y.npy}",
        "{x: fortran.npy, y: y.npy}",
        "keras.npz",
        "{x: {path: types.npz, key: fortran}, y: keras.npz}",
        "{x: {path: types.npz, key: transposed, transpose: true}, y: y.npy}",
        "kaggle.csv",
        "{x: {path: kaggle.csv, columns: pixel0..pixel59}, y: {path: kaggle.csv, columns: 0}}",
        "{x: {path: plain.tsv, columns: [0-9, 10..-2]}, y: {path: plain.tsv, columns: -1}}",
        "classes",
        "{x: classes, y: y.npy}",
        "{x: paths.csv, y: {path: paths.csv, columns: kind}}",
        "'shard-*'",
        "{x: {path: 'shard-*', key: bytes}, y: {path: 'shard-*', key: name}}",
        "{x: {path: 'shard-*', key: wide, dtype: uint16}}",
        "{x: {path: 'shard-*', key: floats}}",
        "{x: {path: 'shard-*', key: integers}, y: kaggle.csv}",
    };
    for (size_t i = 0; i < COUNT_OF(splits); i++)
        expect_the_rows(box, splits[i]);
    for (int type = 0; type < 13; type++)
        expect_the_rows(
            box, pool_printf(&box->pool, "{x: {path: types.npz, key: type%d}, y: y.npy}", type));
}

static void names_become_one_hot_rows(void **state)
{
    Ports model = ports_of_labels(ROW, 3);
    model.ports[1] = (Port){
        .name = "out", .is_target = true, .shape = SHAPE(3), .kind = PORT_ONE_HOT, .classes = 3};
    Samples named = samples_read(*state, &model, "{dir: fixtures/rows, train: classes}");
    Samples stored =
        samples_read(*state, &model,
                     "{dir: fixtures/rows, train: {x: x.npy, y: {path: types.npz, key: one_hot}}}");
    samples_expect_equal(&named, &stored);
}

static void expect_pixels(Sandbox *box, Ports model, const char *source, const char *key)
{
    const char *form = model.port_count == 1 ? "{dir: fixtures/images, train: {x: %s}}"
                                             : "{dir: fixtures/images, train: {x: rgb.png, y: %s}}";
    const char *decoded = pool_printf(&box->pool, "{path: decoded.npz, key: %s}", key);
    Samples ours = samples_read(box, &model, pool_printf(&box->pool, form, source));
    Samples theirs = samples_read(box, &model, pool_printf(&box->pool, form, decoded));
    size_t port = model.port_count - 1;
    size_t wrong = 0;
    for (size_t i = 0; i < ours.sizes[port]; i++) /* a fused multiply-add may move the last bits */
        wrong += !(fabsf(ours.values[port][i] - theirs.values[port][i]) <= 1e-4F);
    assert_string_equal(wrong ? key : "equal", "equal");
}

static void images_decode_as_in_tensorflow(void **state)
{
    Sandbox *box = *state;
    const char *const files[] = {"rgb.png",  "alpha.png",       "grey-alpha.png", "grey.png",
                                 "bits.png", "palette.png",     "deep.png",       "png-inside.jpg",
                                 "rgb.jpg",  "progressive.jpg", "grey.jpg"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        for (size_t channels = 1; channels <= 3; channels += 2)
            expect_pixels(box, ports_of_input(SHAPE(10, 12, channels)), files[i],
                          pool_printf(&box->pool, "%s-%zu", files[i], channels));
    expect_pixels(box, ports_of_input(SHAPE(10, 12, 3)), "cmyk.jpg", "cmyk.jpg-3");
    expect_pixels(box, ports_of_input(SHAPE(360)), "rgb.png", "rgb.png-3");
    expect_pixels(box, ports_of_input(SHAPE(10, 12)), "rgb.png", "rgb.png-1");
}

static void images_resize_as_in_tensorflow(void **state)
{
    expect_pixels(*state, ports_of_input(SHAPE(4, 5, 3)), "{path: rgb.png, resize: [4, 5]}",
                  "resized-4");
    expect_pixels(*state, ports_of_input(SHAPE(13, 17, 3)), "{path: rgb.png, resize: [13, 17]}",
                  "resized-13");
    Ports segmenter = ports_of_labels(SHAPE(10, 12, 3), 3);
    segmenter.ports[1].shape = SHAPE(4, 5);
    expect_pixels(*state, segmenter, "{path: palette.png, resize: [4, 5]}", "mask");
}

static void targets_keep_sixteen_bits(void **state)
{
    Ports model = ports_of_values(SHAPE(10, 12, 3), SHAPE(10, 12, 1));
    expect_pixels(*state, model, "deep.png", "depth");
    expect_pixels(*state, ports_of_input(SHAPE(10, 12)), "{path: deep.png, dtype: uint16}",
                  "depth");
    sandbox_write(*state, "pairs.csv",
                  "photo,out\nfixtures/images/rgb.png,fixtures\\images\\deep.png\n");
    Samples listed = samples_read(
        *state, &model, "{train: {x: pairs.csv, y: {path: pairs.csv, scale: 0.5, offset: 1}}}");
    Samples plain =
        samples_read(*state, &model, "{dir: fixtures/images, train: {x: rgb.png, y: deep.png}}");
    for (size_t i = 0; i < 120; i++)
        assert_true(listed.values[1][i] == plain.values[1][i] / 2 + 1);
}

static void decoding_serves_later_files(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_labels(ROW, 3);
    model.decoding = decoding_new(&box->pool);
    samples_read(box, &model, "{train: {x: {path: fixtures/rows/classes, resize: [4, 5]}}}");
    assert_string_equal(classes_name(model.decoding, "out", 0), "10");
    assert_string_equal(classes_name(model.decoding, "out", 2), "cat");

    model.port_count = 1;
    DataRequest request = ports_request(&model);
    Dataset *dataset =
        data_open_files((const char *[]){"fixtures/images"}, 1, NULL, 0, &request, &box->error);
    assert_int_equal(samples_pass(box, &model, dataset, (DataPass){.batch_size = 4}).rows, 12);
    assert_string_equal(dataset_sample_name(dataset, 0), "fixtures/images/alpha.png");
    dataset_close(dataset);
}

static void unfit_files_are_refused(void **state)
{
    Sandbox *box = *state;
    const char *const cases[][2] = {
        {"{x: ../bad/objects.npy, y: y.npy}", "Python objects"},
        {"{x: ../bad/complex.npy, y: y.npy}", "complex numbers"},
        {"{x: x.npy, y: ../bad/nan.npy}", "row 6 (index 5): value 1 is NaN"},
        {"{x: {path: keras.npz, key: x_trian}}", "did you mean 'x_train'"},
        {"{x: types.npz}", "say which array"},
        {"{x: {path: 'shard-*', key: imag}}", "did you mean 'image'"},
        {"{x: {path: 'shard-*', key: wide}}", "set dtype"},
        {"'none-*'", "matches no file"},
        {"{x: x.npy, y: {path: types.npz, key: one_hot}}", "use the loss categorical_crossentropy"},
        {"../images", "has no labels"},
    };
    Ports model = ports_of_labels(ROW, 3);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        samples_refuse(box, &model,
                       pool_printf(&box->pool, "{dir: fixtures/rows, train: %s}", cases[i][0]),
                       STATUS_DATA, cases[i][1]);
    model.port_count = 1;
    samples_refuse(box, &model, "{train: fixtures/bad/huge.png}", STATUS_DATA,
                   "the limit is 67,108,864");
    samples_refuse(box, &model, "{train: fixtures/images/rgb.jpg}", STATUS_DATA, "resize: [4, 5]");
    samples_refuse(box, &model, "{train: {x: {path: fixtures/rows/x.npy, key: a}}}", STATUS_USAGE,
                   "key does not apply");
}

/* No file that is cut short may crash a reader or pass for whole. */
static void truncated_files_are_refused(void **state)
{
    Sandbox *box = *state;
    const char *const files[] = {"images/rgb.png", "images/rgb.jpg", "images/progressive.jpg",
                                 "rows/x.npy",     "rows/keras.npz", "rows/shard-1.tfrecord"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Ports model = ports_of_input(i < 3 ? SHAPE(10, 12, 3) : ROW);
        Bytes whole = sandbox_read(box, path_join(&box->pool, "fixtures", files[i]));
        for (size_t size = 0; size + 2 < whole.size; size += 1 + size / 8) {
            assert_true(
                file_replace("cut", (Bytes){whole.data, size}, ATOMIC_NO_SYNC, &box->error));
            samples_refuse(box, &model, "{train: cut}", STATUS_DATA, "cut");
        }
    }
}

static void a_flipped_bit_fails_a_checksum(void **state)
{
    Sandbox *box = *state;
    Ports model = ports_of_labels(ROW, 3);
    Bytes shard = sandbox_read(box, "fixtures/rows/shard-0.tfrecord");
    ((char *)shard.data)[shard.size - 20] ^= 1;
    assert_true(file_replace("shard", shard, ATOMIC_NO_SYNC, &box->error));
    samples_refuse(box, &model, "{train: shard}", STATUS_DATA,
                   "shard: record 7 (index 6): its checksum is wrong");
    assert_int_equal(
        samples_read(box, &model, "{train: shard, pipeline: {skip_corrupt: true}}").rows, 6);

    Bytes archive = sandbox_read(box, "fixtures/rows/keras.npz");
    ((char *)archive.data)[500] ^= 1;
    assert_true(file_replace("archive", archive, ATOMIC_NO_SYNC, &box->error));
    samples_refuse(box, &model, "{train: archive}", STATUS_DATA, "checksum");
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        SAMPLES_TEST(every_format_gives_the_same_rows),
        SAMPLES_TEST(names_become_one_hot_rows),
        SAMPLES_TEST(images_decode_as_in_tensorflow),
        SAMPLES_TEST(images_resize_as_in_tensorflow),
        SAMPLES_TEST(targets_keep_sixteen_bits),
        SAMPLES_TEST(decoding_serves_later_files),
        SAMPLES_TEST(unfit_files_are_refused),
        SAMPLES_TEST(truncated_files_are_refused),
        SAMPLES_TEST(a_flipped_bit_fails_a_checksum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
