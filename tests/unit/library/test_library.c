/* The library's contract, on stored checkpoints. tests/readers/test_library.py holds its numbers to
 * cnet predict's, and starves it of memory. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "base/os/file.h"
#include "library/cnet.h"

#undef fail /* cmocka has one too */
#include <cmocka.h>

#define CLASSIFIER "tests/data/stored/version-1/best.safetensors" /* it folds a batch norm */
#define TABLE "tests/data/stored/table-2/run/last.safetensors"

enum { ROWS = 4, FEATURES = 3, CLASSES = 3, TABLE_COLUMNS = 4, THREADS = 8, ROUNDS = 20 };

/* The first rows of tests/data/stored/test.csv, and what version 1 predicted for them. */
static const float rows[ROWS][FEATURES] = {
    {3.05F, -0.01F, 0.19F}, {-0.91F, 3.62F, -0.54F}, {0.22F, -0.56F, 2.51F}, {2.80F, 0.95F, 0.35F}};
static const float expected[ROWS][CLASSES] = {
    {0.9420723F, 0.00970269F, 0.048225056F},
    {0.0006396111F, 0.9985746F, 0.0007858207F},
    {0.4371332F, 0.010133211F, 0.5527336F},
    {0.69334143F, 0.18320552F, 0.12345306F},
};
static const char *const house[TABLE_COLUMNS] = {"82 m2", "-", "Bern", "03/04/2023"};

static CnetModel *load(const char *path)
{
    CnetError error;
    CnetModel *model = cnet_model_load(path, &error);
    if (!model)
        fail_msg("%s", error.message);
    return model;
}

static bool gives_the_expected(CnetSession *session)
{
    float results[ROWS][CLASSES];
    if (cnet_session_run(session, (const float *[]){rows[0]}, ROWS, (float *[]){results[0]}, NULL))
        return false;
    bool agrees = true;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t i = 0; i < CLASSES; i++)
            agrees &= fabsf(results[row][i] - expected[row][i]) < 1e-5F;
    return agrees;
}

static float price_of(CnetSession *session, const char *const *names, size_t columns,
                      const char *const *cells)
{
    float price = NAN;
    cnet_session_run_cells(session, names, columns, cells, 1, (float *[]){&price}, NULL);
    return price;
}

static void assert_error(const CnetError *error, CnetStatus status, const char *words)
{
    if (error->status != status || !strstr(error->message, words))
        fail_msg("status %d: %s", error->status, error->message);
}

static void a_model_describes_itself(void **state)
{
    (void)state;
    CnetModel *model = load(CLASSIFIER);
    const CnetPort *input = cnet_model_input(model, 0), *output = cnet_model_output(model, 0);
    size_t rank;
    assert_int_equal(cnet_port_shape(input, &rank)[0], FEATURES);
    assert_int_equal(rank, 1);
    assert_string_equal(cnet_port_name(output), "dense");
    assert_string_equal(cnet_model_column_name(model, 2), "weight");
    assert_int_equal(cnet_port_class_count(input), 0);
    assert_null(cnet_model_input(model, 1));
    assert_null(cnet_model_output(model, 1));
    assert_null(cnet_model_column_name(model, FEATURES));
    assert_null(cnet_port_class_name(output, CLASSES));

    float probabilities[CLASSES];
    size_t likeliest = cnet_port_classify(output, expected[1], probabilities);
    assert_string_equal(cnet_port_class_name(output, likeliest), "bee");
    assert_true(cnet_port_classify(output, (float[]){0, NAN, 1}, probabilities) == CNET_NO_CLASS);
    assert_true(cnet_port_classify(input, rows[0], probabilities) == CNET_NO_CLASS);
    cnet_model_free(model);
}

static void any_batch_size_and_threads_will_do(void **state)
{
    (void)state;
    CnetModel *model = load(CLASSIFIER);
    for (size_t batch_size = 0; batch_size <= ROWS; batch_size++) {
        CnetSessionOptions options = {
            .size = sizeof options, .batch_size = batch_size, .threads = batch_size % 3};
        CnetSession *session = cnet_session_new(model, &options, NULL);
        assert_true(gives_the_expected(session));
        cnet_session_free(session);
    }
    cnet_model_free(model);
}

static void options_may_grow(void **state)
{
    (void)state;
    CnetModel *model = load(CLASSIFIER);
    struct {
        CnetSessionOptions known;
        size_t later;
    } options = {.known.size = sizeof options};
    CnetError error;
    CnetSession *session = cnet_session_new(model, &options.known, &error);
    assert_non_null(session);
    cnet_session_free(session);
    options.later = 1;
    assert_null(cnet_session_new(model, &options.known, &error));
    assert_error(&error, CNET_ERROR_USAGE, "upgrade");
    options.known.size = 0;
    assert_null(cnet_session_new(model, &options.known, &error));
    assert_error(&error, CNET_ERROR_USAGE, "sizeof");
    cnet_model_free(model);
}

static void columns_are_found_by_name(void **state)
{
    (void)state;
    CnetModel *model = load(TABLE);
    CnetSession *session = cnet_session_new(model, NULL, NULL);
    assert_string_equal(cnet_port_value_name(cnet_model_output(model, 0), 0), "price");
    const char *names[] = {"sold", "unread", "TOWN", "rooms", "area"};
    const char *cells[] = {"03/04/2023", "\xff", " Bern ", NULL, "82"};
    float in_order = price_of(session, NULL, TABLE_COLUMNS, house);
    assert_true(in_order > 1e5F && price_of(session, names, COUNT_OF(names), cells) == in_order);
    cnet_session_free(session);
    cnet_model_free(model);
}

static void a_bad_run_says_why_and_spoils_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *names[FEATURES], *cells[2 * FEATURES], *words;
    } cases[] = {
        {{"width", "heigth", "weight"}, {"1", "2", "3"}, "if 'heigth' is meant"},
        {{"width", "height", "weight"},
         {"1", "2", "3", "1", "12a\n"},
         "sample 1 (from 0): column 'height': '12a?'"},
        {{"width", "height", "weight"}, {"1", "2", "NA"}, "'NA' is a missing value"},
        {{"width", "height", "weight"}, {"1", "2", "1e39"}, "too large"},
        {{"width", "height", "weight"}, {"\xe9"}, "not UTF-8"},
    };
    CnetModel *model = load(CLASSIFIER);
    CnetSession *session = cnet_session_new(model, NULL, NULL);
    float results[2][CLASSES], *outputs[] = {results[0]};
    CnetError error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cnet_session_run_cells(session, cases[i].names, FEATURES, cases[i].cells, 2, outputs,
                               &error);
        assert_error(&error, CNET_ERROR_DATA, cases[i].words);
    }
    cnet_session_run(session, (const float *[]){(float[]){0, NAN, 0}}, 1, outputs, &error);
    assert_error(&error, CNET_ERROR_DATA, "value 1 (from 0) is NaN");
    cnet_session_run(session, NULL, 1, outputs, &error);
    assert_error(&error, CNET_ERROR_USAGE, "null");
    cnet_session_run_cells(session, NULL, 2, house, 1, outputs, &error);
    assert_error(&error, CNET_ERROR_USAGE, "reads 3 columns");
    cnet_session_run_text(session, "words", outputs, &error);
    assert_error(&error, CNET_ERROR_USAGE, "other than one text");
    assert_true(gives_the_expected(session));
    cnet_session_free(session);
    cnet_model_free(model);
}

static void a_damaged_checkpoint_is_refused(void **state)
{
    (void)state;
    MemoryPool pool = {0};
    Bytes file;
    Error unread;
    assert_true(file_read(&pool, TABLE, 1 << 20, STATUS_DATA, &file, &unread));
    CnetError error;
    char *copy = pool_copy(&pool, file.data, file.size);
    for (size_t at = 0; at < file.size; at += 61) {
        assert_null(cnet_model_load_memory(copy, at, &error));
        assert_error(&error, CNET_ERROR_DATA, "the checkpoint in memory");
        copy[at] ^= 1;
        assert_null(cnet_model_load_memory(copy, file.size, &error));
        assert_error(&error, CNET_ERROR_DATA, "the checkpoint in memory");
        copy[at] ^= 1;
    }
    assert_null(cnet_model_load("absent.safetensors", &error));
    assert_error(&error, CNET_ERROR_DATA, "absent.safetensors: cannot open");

    CnetModel *model = cnet_model_load_memory(copy, file.size, &error);
    pool_free(&pool);
    CnetSession *session = cnet_session_new(model, NULL, &error);
    assert_true(price_of(session, NULL, TABLE_COLUMNS, house) > 0);
    cnet_session_free(session);
    cnet_model_free(model);
}

static float price_from_the_start(void)
{
    CnetModel *model = load(TABLE);
    CnetSession *session = cnet_session_new(model, NULL, NULL);
    float price = price_of(session, NULL, TABLE_COLUMNS, house);
    cnet_session_free(session);
    cnet_model_free(model);
    return price;
}

static void the_hosts_floating_point_mode_is_neither_used_nor_changed(void **state)
{
    (void)state;
    float usual = price_from_the_start();
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_INEXACT);
    int trapped = fegetexcept(); /* not every CPU can */
    float price = price_from_the_start();
    bool is_kept =
        fegetround() == FE_UPWARD && fegetexcept() == trapped && !fetestexcept(FE_ALL_EXCEPT);
    fesetenv(FE_DFL_ENV);
    assert_true(is_kept);
    assert_true(price == usual);
}

typedef struct Sharer {
    const CnetModel *classifier, *table;
    float price;
    bool agrees;
    pthread_t thread;
} Sharer;

static void *share(void *argument)
{
    Sharer *sharer = argument;
    CnetSession *classifier = cnet_session_new(sharer->classifier, NULL, NULL);
    CnetSession *table = cnet_session_new(sharer->table, NULL, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        sharer->agrees &= gives_the_expected(classifier);
        sharer->agrees &= price_of(table, NULL, TABLE_COLUMNS, house) == sharer->price;
    }
    cnet_session_free(table);
    cnet_session_free(classifier);
    cnet_model_free(cnet_model_load(TABLE, NULL)); /* loads may overlap too */
    return NULL;
}

static void eight_threads_share_a_model(void **state)
{
    (void)state;
    CnetModel *classifier = load(CLASSIFIER), *table = load(TABLE);
    Sharer sharers[THREADS];
    float price = price_from_the_start();
    for (size_t i = 0; i < THREADS; i++) {
        sharers[i] =
            (Sharer){.classifier = classifier, .table = table, .price = price, .agrees = true};
        assert_int_equal(pthread_create(&sharers[i].thread, NULL, share, &sharers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(sharers[i].thread, NULL);
    for (size_t i = 0; i < THREADS; i++)
        assert_true(sharers[i].agrees);
    cnet_model_free(table);
    cnet_model_free(classifier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_describes_itself),
        cmocka_unit_test(any_batch_size_and_threads_will_do),
        cmocka_unit_test(options_may_grow),
        cmocka_unit_test(columns_are_found_by_name),
        cmocka_unit_test(a_bad_run_says_why_and_spoils_nothing),
        cmocka_unit_test(a_damaged_checkpoint_is_refused),
        cmocka_unit_test(the_hosts_floating_point_mode_is_neither_used_nor_changed),
        cmocka_unit_test(eight_threads_share_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
