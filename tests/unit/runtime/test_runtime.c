/* A stored checkpoint, loaded and run with nothing of the data pipeline or of training. */
#include "features/classes.h"
#include "runtime/network.h"

#include <setjmp.h>
#include <stdarg.h>

#undef fail /* cmocka has one too */
#include <cmocka.h>

#define STORED_CHECKPOINT "tests/data/stored/version-1/best.safetensors"

enum { ROWS = 4, FEATURES = 3, CLASSES = 3 };

/* The first rows of tests/data/stored/test.csv, and the probabilities of ant, bee and cat. */
static const float inputs[ROWS][FEATURES] = {
    {3.05F, -0.01F, 0.19F},
    {-0.91F, 3.62F, -0.54F},
    {0.22F, -0.56F, 2.51F},
    {2.80F, 0.95F, 0.35F},
};
static const float expected[ROWS][CLASSES] = {
    {0.9420723F, 0.00970269F, 0.048225056F},
    {0.0006396111F, 0.9985746F, 0.0007858207F},
    {0.4371332F, 0.010133211F, 0.5527336F},
    {0.69334143F, 0.18320552F, 0.12345306F},
};
static const char *const expected_names[ROWS] = {"ant", "bee", "cat", "ant"};

static void load(Network *network, long threads)
{
    Checkpoint checkpoint = {0};
    Error error;
    if (!checkpoint_open(&checkpoint, STORED_CHECKPOINT, &error))
        fail_msg("%s", error.message);
    if (!network_load(network, &checkpoint, threads, &error))
        fail_msg("%s", error.message);
    checkpoint_close(&checkpoint);
}

/* Returns the value that holds the model's output for `inputs`. */
static const Value *predict(Network *network)
{
    ProgramRequest request = {
        .mode = MODE_PREDICT,
        .batch_size = ROWS,
        .fetches = {network->model.outputs, 1},
    };
    Error error;
    const Program *program = network_program(network, request, &error);
    assert_non_null(program);

    const Column column = {.data = inputs, .dtype = DTYPE_F32, .size = FEATURES};
    const uint32_t index[ROWS] = {0, 1, 2, 3};
    Batch batch = {.rows = ROWS, .columns = &column, .index = index};
    plan_run(program->plan, &(Step){.batch = batch, .total_rows = ROWS});
    return program->fetched[0];
}

static void a_checkpoint_gives_its_network(void **state)
{
    (void)state;
    Network network = {0};
    load(&network, 1);
    assert_string_equal(network.spec.name, "stored");
    assert_int_equal(network.spec.batch_size, 6);
    assert_true(shape_equal(network.model.layers[0]->shape, SHAPE(FEATURES)));
    assert_int_equal(objective_results(&network.objective), 2);
    assert_string_equal(objective_result_name(&network.objective, 1), "accuracy");
    network_close(&network);
}

static void rows_of_floats_give_the_known_outputs(void **state)
{
    (void)state;
    for (long threads = 1; threads <= 2; threads++) {
        Network network = {0};
        load(&network, threads);
        const Value *output = predict(&network);
        for (size_t row = 0; row < ROWS; row++)
            for (size_t i = 0; i < CLASSES; i++)
                assert_true(fabsf(value_sample(output, row)[i] - expected[row][i]) < 1e-5F);
        network_close(&network);
    }
}

static void outputs_have_the_names_of_their_classes(void **state)
{
    (void)state;
    Network network = {0};
    load(&network, 1);
    const Value *output = predict(&network);
    Classes classes =
        classes_of_output(&network.pool, &network.model, &network.objective, network.decoding, 0);
    assert_int_equal(classes.count, CLASSES);
    for (size_t row = 0; row < ROWS; row++) {
        float probabilities[CLASSES];
        size_t likeliest = classes_decide(&classes, value_sample(output, row), probabilities);
        assert_string_equal(classes.names[likeliest], expected_names[row]);
    }
    network_close(&network);
}

static void the_sections_for_training_are_not_read(void **state)
{
    (void)state;
    static const char yaml[] = "model: {input_shape: [2], layers: [{type: Dense, units: 1}]}\n"
                               "loss: mse\n"
                               "optimizer: NoSuchOptimizer\n"
                               "callbacks: [NoSuchCallback]\n"
                               "fit: {epochs: never}\n";
    MemoryPool pool = {0};
    Error error;
    const Tree *tree = tree_parse(&pool, (Bytes){yaml, strlen(yaml)}, "spec", &error);
    assert_non_null(tree);
    NetworkSpec spec;
    assert_true(network_spec_read(&pool, tree, &spec, &error));
    assert_int_equal(spec.model.layers.count, 1);
    assert_int_equal(spec.batch_size, 32);
    pool_free(&pool);
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_gives_its_network),
        cmocka_unit_test(rows_of_floats_give_the_known_outputs),
        cmocka_unit_test(outputs_have_the_names_of_their_classes),
        cmocka_unit_test(the_sections_for_training_are_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
