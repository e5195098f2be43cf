/* What attention promises besides Keras's numbers: its memory, its causality and its dropout. */
#include "support/rig.h"

static size_t training_bytes(MemoryPool *pool, size_t steps)
{
    Rig rig;
    rig_open(&rig,
             pool_printf(pool,
                         "{model: {input_shape: [%zu, 4], layers: [{type: MultiHeadAttention, "
                         "num_heads: 2, key_dim: 2, dropout: 0.1}]}, loss: mse, optimizer: SGD}",
                         steps),
             (Setting){.shards = 2, .fuse = true}, 2);
    size_t bytes = plan_bytes(rig_program(&rig, MODE_TRAIN, NULL)->plan);
    rig_close(&rig);
    return bytes;
}

static void the_memory_of_training_grows_linearly_with_length(void **state)
{
    Sandbox *box = *state;
    assert_true(training_bytes(&box->pool, 16000) <= 16 * training_bytes(&box->pool, 1000));
}

enum { STEPS = 70, WIDTH = 5 };

static void a_causal_step_owes_not_a_bit_to_later_ones(void **state)
{
    (void)state;
    enum { KEPT = 41 * WIDTH };
    for (size_t set = 0; kernels_available(set); set++) {
        Rig rig;
        rig_open(&rig,
                 "{model: {input_shape: [70, 5], layers: [{type: MultiHeadAttention, name: a, "
                 "num_heads: 2, key_dim: 3, use_causal_mask: true}]}, loss: mse}",
                 (Setting){.kernels = kernels_available(set), .shards = 1}, 1);
        const Program *program = rig_program(&rig, MODE_PREDICT, "a");
        const float *y = value_sample(program->fetched[0], 0);
        float before[KEPT + 1];
        rig_run(&rig, program, 1);
        memcpy(before, y, sizeof before);
        for (size_t i = KEPT; i < (size_t)STEPS * WIDTH; i++)
            rig.columns[0][i] *= 1000;
        rig_run(&rig, program, 1);
        assert_memory_equal(before, y, KEPT * sizeof *y);
        assert_true(before[KEPT] != y[KEPT]);
        rig_close(&rig);
    }
}

/* With equal scores and values of one, a query's result is the share of its keys that were kept,
 * over the share that is to be. */
static void dropout_drops_single_weights_and_keeps_their_mean(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig,
             "{model: {input_shape: [70, 5], layers: [{type: MultiHeadAttention, name: a, "
             "num_heads: 1, key_dim: 1, output_shape: 1, dropout: 0.25, kernel_initializer: ones, "
             "bias_initializer: ones}]}, loss: mse, optimizer: SGD}",
             (Setting){.shards = 1}, 20);
    memset(rig.columns[0], 0, rig.rows * STEPS * WIDTH * sizeof(float));
    const Program *predicting = rig_program(&rig, MODE_PREDICT, "a");
    const Program *training = rig_program(&rig, MODE_PROBE, "a");
    rig_run(&rig, predicting, rig.rows);
    rig_run(&rig, training, rig.rows);
    double count = (double)rig.rows * STEPS, sum = 0, squares = 0;
    for (size_t sample = 0; sample < rig.rows; sample++) {
        for (size_t i = 0; i < STEPS; i++) {
            assert_true(fabsf(value_sample(predicting->fetched[0], sample)[i] - 2) < 1e-5);
            double deviation = value_sample(training->fetched[0], sample)[i] - 2;
            sum += deviation;
            squares += deviation * deviation;
        }
    }
    double binomial_variance = 0.25 / 0.75 / STEPS;
    assert_true(fabs(sum / count) < 0.01);
    assert_true(fabs(squares / count / binomial_variance - 1) < 0.15);
    rig_close(&rig);
}

/* Keras takes [in, heads, key_dim] for a convolution's kernel: its fans are in * heads and
 * in * key_dim. */
static void kernels_start_with_the_fans_that_keras_gives_them(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig,
             "{model: {input_shape: [2, 50], layers: [{type: MultiHeadAttention, name: a, "
             "num_heads: 3, key_dim: 20}]}, loss: mse}",
             (Setting){0}, 1);
    model_initialize(&rig.network.model, 1);
    const Weight *kernel = layer_weight(model_layer(&rig.network.model, "a"), "query_kernel");
    const float *plain = rig_plain(&rig, kernel, kernel->data);
    double largest = 0, limit = sqrt(6.0 / (50 * 3 + 50 * 20));
    for (size_t i = 0; i < shape_size(kernel->shape); i++)
        largest = fmax(largest, fabsf(plain[i]));
    assert_true(largest <= limit && largest > 0.99 * limit);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_memory_of_training_grows_linearly_with_length),
        SANDBOX_TEST(a_causal_step_owes_not_a_bit_to_later_ones),
        SANDBOX_TEST(dropout_drops_single_weights_and_keeps_their_mean),
        SANDBOX_TEST(kernels_start_with_the_fans_that_keras_gives_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
