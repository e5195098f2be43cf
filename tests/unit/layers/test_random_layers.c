/* Layers that are random in training, by their statistics. What a given draw does to an image is
 * compared with Keras in tests/keras/cases/graph-fixed-augmentation. */
#include "support/rig.h"

enum { HEIGHT = 9, WIDTH = 13, PIXELS = HEIGHT * WIDTH, SAMPLES = 2000 };
enum { MIDDLE = HEIGHT / 2 * WIDTH + WIDTH / 2 };

/* A layer's output in training, for images whose two channels are each pixel's row and column. */
typedef struct Trial {
    Rig rig;
    const Program *program;
} Trial;

static void start(Trial *trial, const char *options, size_t shards)
{
    MemoryPool pool = {0};
    rig_open(&trial->rig,
             pool_printf(
                 &pool,
                 "{model: {input_shape: [%d, %d, 2], layers: [{name: it, type: %s}]}, loss: mse}",
                 HEIGHT, WIDTH, options),
             (Setting){.shards = shards}, SAMPLES);
    pool_free(&pool);
    float *next = trial->rig.columns[0];
    for (size_t i = 0; i < (size_t)SAMPLES * PIXELS; i++) {
        size_t row = i / WIDTH % HEIGHT, column = i % WIDTH;
        *next++ = (float)row;
        *next++ = (float)column;
    }
    trial->program = rig_program(&trial->rig, MODE_PROBE, "it");
    rig_run(&trial->rig, trial->program, SAMPLES);
}

static const float *pixel(const Trial *trial, size_t sample, size_t index)
{
    return value_sample(trial->program->fetched[0], sample) + 2 * index;
}

/* Within five standard deviations. */
static void expect_share(size_t count, size_t total, double share)
{
    double deviation = sqrt((double)total * share * (1 - share));
    assert_float_equal((double)count, (double)total * share, 5 * deviation);
}

static void expect_uniform(const double values[SAMPLES], double low, double high)
{
    enum { BINS = 8 };
    size_t counts[BINS] = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
        double place = (values[i] - low) / (high - low);
        assert_true(place > -1e-4 && place < 1 + 1e-4);
        counts[size_min((size_t)fabs(place * BINS), BINS - 1)]++;
    }
    for (size_t bin = 0; bin < BINS; bin++)
        expect_share(counts[bin], SAMPLES, 1.0 / BINS);
}

static void dropout_zeroes_its_share_and_scales_the_rest(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "Dropout, rate: 0.3", 1);
    size_t neighbours = 0, successive = 0;
    for (size_t at = WIDTH + 1; at < (size_t)2 * WIDTH; at++) {
        size_t dropped = 0;
        for (size_t i = 0; i < SAMPLES; i++) {
            const float *y = pixel(&trial, i, at);
            if (y[1] != 0)
                assert_float_equal(y[1], (double)(at - WIDTH) / 0.7, 1e-5);
            dropped += y[1] == 0;
            neighbours += y[0] == 0 && y[1] == 0;
            successive += y[1] == 0 && pixel(&trial, (i + 1) % SAMPLES, at)[1] == 0;
        }
        expect_share(dropped, SAMPLES, 0.3);
    }
    expect_share(neighbours, (size_t)SAMPLES * (WIDTH - 1), 0.3 * 0.3);
    expect_share(successive, (size_t)SAMPLES * (WIDTH - 1), 0.3 * 0.3);
    rig_close(&trial.rig);
}

static void a_noise_shape_drops_whole_channels(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "Dropout, rate: 0.5, noise_shape: [null, 1, 1, 2]", 1);
    size_t one_of_two = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const float *last = pixel(&trial, i, PIXELS - 1);
        one_of_two += (last[0] == 0) != (last[1] == 0);
        for (size_t at = 0; at < PIXELS; at++)
            assert_true(pixel(&trial, i, at)[1] == (float)(last[1] == 0 ? 0 : 2 * (at % WIDTH)));
    }
    expect_share(one_of_two, SAMPLES, 0.5);
    rig_close(&trial.rig);
}

static void flips_are_exact_and_independent(void **state)
{
    (void)state;
    static const struct {
        const char *options;
        double shares[4]; /* neither, horizontal, vertical, both */
    } modes[] = {{"RandomFlip", {0.25, 0.25, 0.25, 0.25}},
                 {"RandomFlip, mode: horizontal", {0.5, 0.5, 0, 0}},
                 {"RandomFlip, mode: vertical", {0.5, 0, 0.5, 0}}};
    for (size_t m = 0; m < COUNT_OF(modes); m++) {
        Trial trial;
        start(&trial, modes[m].options, 1);
        size_t counts[4] = {0};
        for (size_t i = 0; i < SAMPLES; i++) {
            bool down = pixel(&trial, i, 0)[0] != 0, across = pixel(&trial, i, 0)[1] != 0;
            counts[2 * down + across]++;
            for (size_t at = 0; at < PIXELS; at++) {
                size_t row = at / WIDTH, column = at % WIDTH;
                assert_true(pixel(&trial, i, at)[0] == (float)(down ? HEIGHT - 1 - row : row));
                assert_true(pixel(&trial, i, at)[1] ==
                            (float)(across ? WIDTH - 1 - column : column));
            }
        }
        for (size_t k = 0; k < 4; k++)
            expect_share(counts[k], SAMPLES, modes[m].shares[k]);
        rig_close(&trial.rig);
    }
}

/* How far the source moves, along `axis`, for a step of `pixels` from the middle of the result. */
static double travel(const Trial *trial, size_t sample, size_t pixels, size_t axis)
{
    return pixel(trial, sample, MIDDLE + pixels)[axis] - pixel(trial, sample, MIDDLE)[axis];
}

static void shifts_are_uniform(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "RandomTranslation, height_factor: 0.2, width_factor: [-0.1, 0.3]", 1);
    double down[SAMPLES], right[SAMPLES];
    size_t both_low = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        down[i] = ((HEIGHT - 1) / 2.0 - pixel(&trial, i, MIDDLE)[0]) / HEIGHT;
        right[i] = ((WIDTH - 1) / 2.0 - pixel(&trial, i, MIDDLE)[1]) / WIDTH;
        both_low += down[i] < 0 && right[i] < 0.1;
    }
    expect_uniform(down, -0.2, 0.2);
    expect_uniform(right, -0.1, 0.3);
    expect_share(both_low, SAMPLES, 0.25);
    rig_close(&trial.rig);
}

static void angles_are_uniform(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "RandomRotation, factor: [-0.1, 0.4]", 1);
    double turns[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        turns[i] = atan2(travel(&trial, i, 1, 0), travel(&trial, i, 1, 1)) / (2 * M_PI);
    expect_uniform(turns, -0.1, 0.4);
    rig_close(&trial.rig);
}

static void zooms_are_uniform_and_keep_proportions(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "RandomZoom, height_factor: 0.3", 1);
    double zooms[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        zooms[i] = travel(&trial, i, WIDTH, 0);
        assert_float_equal(travel(&trial, i, 1, 1), zooms[i], 1e-5);
    }
    expect_uniform(zooms, 0.7, 1.3);
    rig_close(&trial.rig);
}

static void crops_are_exact_and_reach_every_place(void **state)
{
    (void)state;
    enum { ROWS = 7, COLUMNS = 10, TOPS = HEIGHT - ROWS + 1, LEFTS = WIDTH - COLUMNS + 1 };
    Trial trial;
    start(&trial, "RandomCrop, height: 7, width: 10", 1);
    size_t counts[TOPS * LEFTS] = {0};
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t top = (size_t)pixel(&trial, i, 0)[0], left = (size_t)pixel(&trial, i, 0)[1];
        assert_true(top < TOPS && left < LEFTS);
        counts[top * LEFTS + left]++;
        for (size_t at = 0; at < (size_t)ROWS * COLUMNS; at++) {
            size_t row = top + at / COLUMNS, column = left + at % COLUMNS;
            assert_true(pixel(&trial, i, at)[0] == (float)row &&
                        pixel(&trial, i, at)[1] == (float)column);
        }
    }
    for (size_t k = 0; k < COUNT_OF(counts); k++)
        expect_share(counts[k], SAMPLES, 1.0 / (TOPS * LEFTS));
    rig_close(&trial.rig);
}

static void contrast_scales_each_channel_about_its_mean(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "RandomContrast, factor: [0.2, 0.6]", 1);
    double gains[SAMPLES], y = (HEIGHT - 1) / 2.0, x = (WIDTH - 1) / 2.0;
    for (size_t i = 0; i < SAMPLES; i++) {
        gains[i] = travel(&trial, i, 1, 1);
        for (size_t at = 0; at < PIXELS; at++) {
            size_t row = at / WIDTH, column = at % WIDTH;
            assert_float_equal(pixel(&trial, i, at)[0], fmax(((double)row - y) * gains[i] + y, 0),
                               1e-4);
            assert_float_equal(pixel(&trial, i, at)[1],
                               fmax(((double)column - x) * gains[i] + x, 0), 1e-4);
        }
    }
    expect_uniform(gains, 0.8, 1.6);
    rig_close(&trial.rig);
}

static void brightness_shifts_each_image_within_its_range(void **state)
{
    (void)state;
    Trial trial;
    start(&trial, "RandomBrightness, factor: 0.2, value_range: [-1, 9]", 1);
    double shifts[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        shifts[i] = pixel(&trial, i, 3)[1] - 3;
        assert_float_equal(pixel(&trial, i, 0)[0], fmax(shifts[i], -1), 1e-5);
        assert_float_equal(pixel(&trial, i, PIXELS - 1)[0], fmin(HEIGHT - 1 + shifts[i], 9), 1e-5);
    }
    expect_uniform(shifts, -2, 2);
    rig_close(&trial.rig);
}

static bool same_draws(const Trial *a, const Trial *b)
{
    for (size_t i = 0; i < (size_t)SAMPLES * PIXELS * 2; i++)
        if (pixel(a, 0, 0)[i] != pixel(b, 0, 0)[i])
            return false;
    return true;
}

static void draws_follow_the_seed_and_the_step_but_not_the_shards(void **state)
{
    (void)state;
    static const char *const layers[] = {"Dropout, rate: 0.5", "RandomFlip", "RandomFlip, seed: 7"};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        Trial a, b;
        start(&a, layers[i], 1);
        start(&b, layers[i], 3);
        assert_true(same_draws(&a, &b));
        b.rig.step.seed++;
        rig_run(&b.rig, b.program, SAMPLES);
        assert_int_equal(same_draws(&a, &b), strstr(layers[i], "seed") != NULL);
        b.rig.step.seed--;
        b.rig.step.iteration++;
        rig_run(&b.rig, b.program, SAMPLES);
        assert_false(same_draws(&a, &b));
        rig_close(&a.rig);
        rig_close(&b.rig);
    }
}

/* The loss of a model that only moves its input, when that is also the target. */
static double loss_of_echo(const char *layers, ProgramMode mode)
{
    MemoryPool pool = {0};
    Rig rig;
    rig_open(&rig,
             pool_printf(&pool,
                         "{model: {input_shape: [9, 13, 2], layers: [%s, {type: Rescaling, scale: "
                         "1, name: y}]}, loss: mse}",
                         layers),
             (Setting){.shards = 3}, 20);
    assert_true(shape_equal(rig.network.objective.ports[1].shape, SHAPE(9, 13, 2)));
    memcpy(rig.columns[1], rig.columns[0], rig.rows * PIXELS * 2 * sizeof(float));
    double loss = rig_run(&rig, rig_program(&rig, mode, NULL), rig.rows);
    rig_close(&rig);
    pool_free(&pool);
    return loss;
}

static void targets_move_with_their_input(void **state)
{
    (void)state;
    const char *all =
        "{type: RandomRotation, factor: 0.2, targets: y}, "
        "{type: RandomTranslation, height_factor: 0.2, width_factor: 0.2, targets: y}, "
        "{type: RandomCrop, height: 6, width: 5, targets: y}, "
        "{type: RandomZoom, height_factor: 0.2, targets: y}, "
        "{type: RandomFlip, targets: y}";
    assert_true(loss_of_echo(all, MODE_PROBE) == 0);
    assert_true(loss_of_echo(all, MODE_SCORE) == 0);
    assert_true(loss_of_echo("RandomFlip", MODE_PROBE) > 0.5);
}

/* The output rules class 1 out, so a 0 and a 2 that had been blended would be costly. */
static void labels_are_moved_but_never_blended(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig,
             "model:\n"
             "  input_shape: [1, 8, 3]\n"
             "  layers:\n"
             "    - {type: RandomTranslation, height_factor: 0, width_factor: 0.5, targets: y}\n"
             "    - {type: Rescaling, scale: 1, name: y}\n"
             "loss: {type: SparseCategoricalCrossentropy, from_logits: true}\n",
             (Setting){0}, 50);
    for (size_t i = 0; i < rig.rows * 8; i++) {
        memcpy(rig.columns[0] + 3 * i, (float[]){0, -100, 0}, 3 * sizeof(float));
        rig.columns[1][i] = i % 2 ? 2 : 0;
    }
    assert_float_equal(rig_run(&rig, rig_program(&rig, MODE_PROBE, NULL), rig.rows), M_LN2, 1e-5);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dropout_zeroes_its_share_and_scales_the_rest),
        cmocka_unit_test(a_noise_shape_drops_whole_channels),
        cmocka_unit_test(flips_are_exact_and_independent),
        cmocka_unit_test(shifts_are_uniform),
        cmocka_unit_test(angles_are_uniform),
        cmocka_unit_test(zooms_are_uniform_and_keep_proportions),
        cmocka_unit_test(crops_are_exact_and_reach_every_place),
        cmocka_unit_test(contrast_scales_each_channel_about_its_mean),
        cmocka_unit_test(brightness_shifts_each_image_within_its_range),
        cmocka_unit_test(draws_follow_the_seed_and_the_step_but_not_the_shards),
        cmocka_unit_test(targets_move_with_their_input),
        cmocka_unit_test(labels_are_moved_but_never_blended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
