/* Classification reports, pictures and report.html. */
#include "support/sandbox.h"

#include <math.h>
#include <png.h>

#include "report/classification/report.h"
#include "report/html/report.h"

static Classification *three_classes(Sandbox *box, const char *name, Shape sample)
{
    Classification *all = classification_new(3, &name, 1, sample, &box->error);
    const float probabilities[][3] = {{0.5F, 0.5F, 0}, {0.25F, 0.75F, 0}, {0, 1, 0}, {0, 1, 0}};
    const size_t truths[] = {0, 0, 1, 2};
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        classification_add(all, 10 + i, truths[i], probabilities[i], (uint8_t[]){0, 9, 99, 255},
                           DTYPE_U8);
    return all;
}

static void writes_the_tables(void **state)
{
    Sandbox *box = *state;
    Classification *all = three_classes(box, "a,b", SHAPE(2, 2));
    assert_true(classification_write(all, "out", &box->error));
    classification_free(all);
    assert_string_equal(sandbox_read(box, "out/confusion_matrix.csv").data,
                        "true\\predicted,\"a,b\",1,2\n\"a,b\",1,1,0\n1,0,1,0\n2,0,1,0\n");
    const char *classes = sandbox_read(box, "out/classes.csv").data;
    sandbox_expect_text(classes, "\n0,\"a,b\",2,1,1,1,0.5,0.6666666666666666\n");
    sandbox_expect_text(classes, "\n2,2,1,0,0,,0,0\n");
    sandbox_expect_text(sandbox_read(box, "out/worst_mistakes.csv").data,
                        "\n13,2,2,0,1,1,1\n11,0,\"a,b\",0.25,1,1,0.75\n");
    assert_true(path_exists("out/worst_mistakes.png"));

    all = three_classes(box, "a", SHAPE(4));
    assert_true(classification_write(all, "out", &box->error));
    classification_free(all);
    assert_false(path_exists("out/worst_mistakes.png"));
}

static void copes_with_thousands_of_classes(void **state)
{
    enum { CLASSES = 2000 };
    Sandbox *box = *state;
    Classification *all = classification_new(CLASSES, NULL, 0, SHAPE(2, 2), &box->error);
    float *probabilities = pool_alloc(&box->pool, CLASSES, sizeof(float));
    probabilities[1999] = 0.5F;
    for (size_t i = 0; i < 1001; i++) {
        size_t truth = size_min(i, 999);
        probabilities[truth] = (float)(2000 - i) / 8192;
        classification_add(all, i, truth, probabilities, (float[]){i, NAN, 0, 0}, DTYPE_F32);
    }
    assert_int_equal(classification_count(all, 999, 1999), 2);
    assert_int_equal(classification_count(all, 3, 1999), 1);
    assert_int_equal(classification_count(all, 1999, 3), 0);
    assert_int_equal(all->worst_count, CLASSIFICATION_WORST);
    for (size_t i = 0; i < all->worst_count; i++)
        assert_true(all->worst[i].index == 1000 - i && all->worst[i].pixels[0] == 1000 - i);
    size_t chosen[3];
    assert_int_equal(classification_choose(all, chosen, 3), 3);
    assert_memory_equal(chosen, ((size_t[]){0, 999, 1999}), sizeof chosen);
    assert_true(classification_write(all, "out", &box->error));
    sandbox_expect_text(sandbox_read(box, "out/confusions.csv").data,
                        "samples\n999,999,1999,1999,2\n");
    classification_free(all);
}

static void a_sample_survives_as_png(void **state)
{
    Sandbox *box = *state;
    const float values[] = {255, 0, 0, 0, 255, 0, 0, 0, 255, 7, NAN, 9};
    Picture picture =
        gallery_sample(&box->pool, values, SHAPE(2, 2, 3), gallery_range(values, 12), 2);
    Bytes file = picture_encode(&box->pool, picture);
    png_image image = {.version = PNG_IMAGE_VERSION};
    uint8_t pixels[12];
    assert_true(png_image_begin_read_from_memory(&image, file.data, file.size));
    assert_int_equal(PNG_IMAGE_SIZE(image), sizeof pixels);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    assert_memory_equal(pixels, ((uint8_t[]){255, 0, 0, 0, 255, 0, 0, 0, 255, 7, 0, 9}), 12);
}

static bool is_blue(Picture picture, size_t x, size_t y)
{
    return !memcmp(&picture.pixels[y * picture.width + x], &COLOR_BLUE, sizeof(Color));
}

static void a_sequence_is_drawn_as_curves_that_miss_no_spike(void **state)
{
    Sandbox *box = *state;
    assert_int_equal(gallery_shown_shape(SHAPE(96, 7)).rank, 2);
    assert_int_equal(gallery_shown_shape(SHAPE(112, 92)).rank, 3);
    float values[1000][2] = {[510] = {1, 0}};
    Picture picture = gallery_sample(&box->pool, *values, SHAPE(1000, 2), (ValueRange){0}, 40);
    assert_int_equal(picture.height, 40);
    for (size_t x = 0; x < 40; x++) {
        assert_int_equal(is_blue(picture, x, 2), x == 20); /* the top of the first lane */
        assert_true(is_blue(picture, x, 17));              /* its bottom */
        assert_true(is_blue(picture, x, 30));              /* the middle of the second */
    }
}

static void galleries_fit_a_screen(void **state)
{
    Sandbox *box = *state;
    const Shape kernels[] = {SHAPE(3, 3, 1, 100), SHAPE(1, 1, 3, 2), SHAPE(3, 2, 40, 20),
                             SHAPE(64, 70),       SHAPE(5000, 2),    SHAPE(1, 1),
                             SHAPE(5, 300, 70)};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const float *values = pool_alloc(&box->pool, shape_size(kernels[i]), sizeof(float));
        Picture picture = gallery_kernel(&box->pool, values, kernels[i], SHAPE(8, 8));
        assert_in_range(picture.width, 1, 1000);
        assert_in_range(picture.height, 1, 1000);
    }
    const float *values = pool_alloc(&box->pool, 3 * 2000 * 2 * 5, sizeof(float));
    assert_in_range(gallery_samples(&box->pool, values, 3, SHAPE(2000, 2, 5)).height, 1, 1000);
    assert_int_equal(gallery_samples(&box->pool, values, 3, SHAPE(13)).width, 0);
}

static const char *render(Sandbox *box, Report report)
{
    assert_true(report_write(&report, "report.html", &box->error));
    return sandbox_read(box, "report.html").data;
}

static void all_text_in_the_page_stays_text(void **state)
{
    Sandbox *box = *state;
    const char *odd = "<script>'\"&";
    History history = {0};
    history_add_epoch(&history);
    history_set(&history, odd, 1);
    const DiagramNode nodes[] = {
        {odd, odd, .attributes = &(DiagramAttribute){odd, odd}, .attribute_count = 1},
        {"middle", "Dense", &odd, .input_count = 1},
        {"end", "Add", (const char *[]){odd, "middle"}, .input_count = 2},
    };
    Assessment *assessment = assessment_new(odd, OUTPUT_CLASSES);
    assessment->classification = three_classes(box, odd, SHAPE(2, 2));
    assessment->samples = assessment->classification->samples;
    assess_classes(assessment, 1, &(Outcomes){0});
    Report report = {
        .title = odd,
        .status = odd,
        .facts = &(ReportFact){odd, odd},
        .fact_count = 1,
        .history = &history,
        .diagram = {nodes, COUNT_OF(nodes)},
        .assessments = &(const Assessment *){assessment},
        .assessment_count = 1,
        .split = odd,
        .has_several_outputs = true,
        .spec = odd,
    };
    const char *page = render(box, report);
    assessment_free(assessment);
    history_free(&history);
    assert_null(strstr(page, "<script"));
    sandbox_expect_text(page, "<pre>&#60;script&#62;&#39;&#34;&#38;</pre>");
    sandbox_expect_text(page, "src='data:image/png;base64,iVBORw0KGgo");
}

static void charts_have_finite_coordinates(void **state)
{
    Sandbox *box = *state;
    const double values[] = {0, 1e-3, -5, 1e308, 5e-324, NAN, INFINITY};
    const size_t count = COUNT_OF(values);
    for (size_t i = 0; i < count * count; i++) {
        History history = {0};
        history_add_epoch(&history);
        history_set(&history, "loss", values[i / count]);
        history_set(&history, "val_loss", 1);
        if (i % count != i / count) {
            history_add_epoch(&history);
            history_set(&history, "loss", values[i % count]);
        }
        const char *charts = strstr(render(box, (Report){"t", .history = &history}), "Curves");
        history_free(&history);
        assert_true(charts && strstr(charts, "<circle"));
        assert_false(charts && (strstr(charts, "nan") || strstr(charts, "inf")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(writes_the_tables),
        SANDBOX_TEST(copes_with_thousands_of_classes),
        SANDBOX_TEST(a_sample_survives_as_png),
        SANDBOX_TEST(galleries_fit_a_screen),
        SANDBOX_TEST(a_sequence_is_drawn_as_curves_that_miss_no_spike),
        SANDBOX_TEST(all_text_in_the_page_stays_text),
        SANDBOX_TEST(charts_have_finite_coordinates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
