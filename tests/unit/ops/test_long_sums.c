/* Every reduction that a layer, a loss or an optimizer makes, at the sizes of real models and on
 * values with a large mean, against sums made here in double precision. Constant values are the
 * hardest, because their roundings all go the same way. */
#include <float.h>

#include "base/random.h"
#include "support/rig.h"

/* Relative errors. A statistic may be off by a few roundings of a float. A gemm adds up parts of
 * its depth in float, as BLAS does, so the gradient of a kernel is allowed more. */
#define STATISTIC (4 * FLT_EPSILON)
#define GEMM 1e-4

typedef struct Uniform {
    double mean, spread;
} Uniform;

static const Uniform draws[] = {{201, 0}, {200.7, 0}, {10000, 1}};

static void expect_near(const Rig *rig, const char *what, double got, double want, double relative)
{
    if (fabs(got - want) <= relative * fabs(want))
        return;
    print_error("%s on %s, %zu shards: %.9g is not within %g of %.9g\n", what,
                rig->network.engine.kernels->name, rig->network.engine.shards, got, relative, want);
    assert_true(false);
}

static size_t column_size(const Rig *rig, size_t column)
{
    return rig->rows * shape_size(rig->network.objective.ports[column].shape);
}

static void fill(float *values, size_t count, Uniform draw)
{
    Random random = {.key = count};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(draw.mean + draw.spread * (2 * random_uniform(&random) - 1));
}

static void fill_column(Rig *rig, size_t column, Uniform draw)
{
    fill(rig->columns[column], column_size(rig, column), draw);
}

static double mean_of(const float *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static double variance_of(const float *values, size_t count)
{
    double mean = mean_of(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum / (double)count;
}

static Weight *weight_of(Rig *rig, const char *layer, const char *role)
{
    return layer_weight(model_layer(&rig->network.model, layer), role);
}

static float first_gradient(Rig *rig, const Program *program, const char *layer, const char *role)
{
    return program->gradients[weight_of(rig, layer, role)->index]->data[0];
}

/* Opens the spec on each kernel set but the reference, which sums in double, and on 1 and 3 shards.
 */
static void on_every_set(const char *spec, size_t rows, void (*check)(Rig *rig))
{
    for (size_t set = 0; kernels_available(set + 1); set++) {
        for (size_t shards = 1; shards <= 3; shards += 2) {
            Rig rig;
            Setting setting = {.kernels = kernels_available(set), .shards = shards, .fuse = true};
            rig_open(&rig, spec, setting, rows);
            check(&rig);
            rig_close(&rig);
        }
    }
}

static void check_batch_norm(Rig *rig)
{
    const Program *program = rig_program(rig, MODE_TRAIN, NULL);
    const float *x = rig->columns[0];
    size_t count = column_size(rig, 0);
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        fill_column(rig, 0, draws[i]);
        float *mean = weight_of(rig, "norm", "moving_mean")->data;
        float *variance = weight_of(rig, "norm", "moving_variance")->data;
        *mean = *variance = 0;
        rig_run(rig, program, rig->rows);
        double want = mean_of(x, count), miss = *mean - want;
        expect_near(rig, "a batch's mean", *mean, want, STATISTIC);
        /* It is taken about the mean as a float. */
        expect_near(rig, "a batch's variance", *variance, variance_of(x, count) + miss * miss,
                    1e-5);
    }
}

static void batch_statistics(void **state)
{
    (void)state;
#define NORM "{type: BatchNormalization, name: norm, momentum: 0, fused: false}"
    on_every_set("{model: {input_shape: [224, 224, 1], layers: [" NORM
                 ", GlobalAveragePooling2D]}, loss: mse}",
                 64, check_batch_norm);
    on_every_set("{model: {input_shape: [1], layers: [" NORM "]}, loss: mse}", 200000,
                 check_batch_norm);
}

static void check_mean_of_sample(Rig *rig)
{
    const Program *program = rig_program(rig, MODE_PREDICT, "mean");
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        fill_column(rig, 0, draws[i]);
        rig_run(rig, program, 1);
        expect_near(rig, "a pooled mean", program->fetched[0]->data[0],
                    mean_of(rig->columns[0], column_size(rig, 0)), STATISTIC);
    }
}

static void average_pooling(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [512, 512, 1], layers: [{type: GlobalAveragePooling2D, "
                 "name: mean}]}, loss: mse}",
                 1, check_mean_of_sample);
    on_every_set("{model: {input_shape: [224, 224, 1], layers: [{type: AveragePooling2D, "
                 "pool_size: 224, name: mean}]}, loss: mse}",
                 1, check_mean_of_sample);
}

static void check_layer_norm(Rig *rig)
{
    const Program *program = rig_program(rig, MODE_PREDICT, "norm");
    const float *x = rig->columns[0];
    size_t count = column_size(rig, 0);
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        fill_column(rig, 0, draws[i]);
        rig_run(rig, program, 1);
        /* Undoing the normalization of any element shows the mean that was used. */
        double stddev = sqrt(variance_of(x, count) + 1);
        double used = x[0] - program->fetched[0]->data[0] * stddev;
        expect_near(rig, "a layer norm's mean", used, mean_of(x, count), STATISTIC);
    }
}

static void layer_statistics(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [150528], layers: [{type: LayerNormalization, name: norm, "
                 "epsilon: 1}]}, loss: mse}",
                 1, check_layer_norm);
}

/* The layer's output is its bias, 0, and each target is -1. So under the mean absolute error each
 * of a sample's `width` outputs passes back 1 / width, shared among the places that made it. */
static void check_gradients(Rig *rig)
{
    const Program *program = rig_program(rig, MODE_PROBE, NULL);
    const Weight *kernel = weight_of(rig, "layer", "kernel");
    size_t width = kernel->layout.columns, count = column_size(rig, 0);
    memset(kernel->data, 0, kernel->layout.size * sizeof *kernel->data);
    fill_column(rig, 1, (Uniform){.mean = -1});
    float *x = rig->columns[0];
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        fill_column(rig, 0, draws[i]);
        bool is_dense = kernel->shape.rank == 2;
        for (size_t j = 0; is_dense && j < count; j++)
            x[j] = j % kernel->layout.rows ? 0 : x[j]; /* one feature, so the gemm skips zeros */
        rig_run(rig, program, rig->rows);
        double mean = mean_of(x, count) * (is_dense ? (double)kernel->layout.rows : 1);
        expect_near(rig, "a bias's gradient", first_gradient(rig, program, "layer", "bias"),
                    1.0 / (double)width, STATISTIC);
        expect_near(rig, "a kernel's gradient", first_gradient(rig, program, "layer", "kernel"),
                    mean / (double)width, GEMM);
    }
}

static void gradients_of_kernels_and_biases(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [16], layers: [{type: Dense, name: layer, units: 48}]}, "
                 "loss: mae}",
                 60000, check_gradients);
    on_every_set("{model: {input_shape: [224, 224, 1], layers: [{type: Conv2D, name: layer, "
                 "filters: 3, kernel_size: 1}, GlobalAveragePooling2D]}, loss: mae}",
                 31, check_gradients);
    on_every_set("{model: {input_shape: [112, 112, 32], layers: [{type: Conv2D, name: layer, "
                 "filters: 3, kernel_size: 1}, MaxPooling2D, GlobalAveragePooling2D]}, loss: mae}",
                 7, check_gradients);
}

static void check_embedding(Rig *rig)
{
    const Program *program = rig_program(rig, MODE_PROBE, NULL);
    fill_column(rig, 0, (Uniform){0});
    fill_column(rig, 1, (Uniform){.mean = -1});
    rig_run(rig, program, rig->rows);
    expect_near(rig, "the padding's gradient", first_gradient(rig, program, "table", "embeddings"),
                1.0 / 3, GEMM);
}

static void the_gradient_of_an_index_that_fills_a_batch(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [500], layers: [{type: Embedding, name: table, input_dim: "
                 "9, output_dim: 3}]}, loss: mae}",
                 500, check_embedding);
}

/* Each unit's term is the same, so the loss of one row is that of one unit. */
static void losses_over_a_wide_output(void **state)
{
    static const struct {
        const char *loss;
        float prediction;
        double want;
    } cases[] = {
        {"mse", 200.7F, (double)200.7F * 200.7F},
        {"mae", 200.7F, 200.7F},
        {"huber", 200.7F, 200.7F - 0.5},
        {"{type: BinaryCrossentropy, from_logits: true}", 200.7F, 200.7F},
    };
    Sandbox *box = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Rig rig;
        rig_open(&rig,
                 pool_printf(&box->pool,
                             "{model: {input_shape: [150528], layers: [Flatten]}, "
                             "loss: %s}",
                             cases[i].loss),
                 (Setting){.shards = 1}, 1);
        fill_column(&rig, 0, (Uniform){.mean = cases[i].prediction});
        fill_column(&rig, 1, (Uniform){0});
        double loss = rig_run(&rig, rig_program(&rig, MODE_SCORE, NULL), 1);
        expect_near(&rig, cases[i].loss, loss, cases[i].want, STATISTIC);
        rig_close(&rig);
    }
}

/* One likely class among many unlikely ones, all with logits near 10,000. */
static void check_softmax(Rig *rig)
{
    size_t classes = column_size(rig, 0);
    fill_column(rig, 0, (Uniform){.mean = 10000});
    rig->columns[0][0] = 10018;
    rig->columns[1][0] = 0;
    double loss = rig_run(rig, rig_program(rig, MODE_SCORE, NULL), 1);
    expect_near(rig, "a cross-entropy", loss, log1p((double)(classes - 1) * exp(-18)), STATISTIC);
}

static void softmax_over_a_vocabulary(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [50000], layers: [Softmax]}, "
                 "loss: sparse_categorical_crossentropy}",
                 1, check_softmax);
}

static void check_unit_norm(Rig *rig)
{
    const Weight *table = weight_of(rig, "table", "embeddings");
    fill(table->data, table->layout.size, (Uniform){.mean = 200.7});
    rig_run(rig, rig_program(rig, MODE_TRAIN, NULL), rig->rows);
    expect_near(rig, "a constrained weight", table->data[0], 1 / sqrt((double)table->layout.rows),
                STATISTIC);
}

static void the_norm_of_a_constraint(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [1], layers: [{type: Embedding, name: table, input_dim: "
                 "200000, output_dim: 2, embeddings_constraint: unit_norm}]}, loss: mse, "
                 "optimizer: {type: SGD, learning_rate: 0}}",
                 1, check_unit_norm);
}

/* Half the targets are 1 and half -1, so the large part of the inputs drops out of the gradient. A
 * clipped step of plain SGD from zero has the length of the rate times the limit. */
static void check_clipped_step(Rig *rig)
{
    const Program *program = rig_program(rig, MODE_TRAIN, NULL);
    const Weight *kernel = weight_of(rig, "layer", "kernel");
    for (size_t i = 0, count = column_size(rig, 1); i < count; i++)
        rig->columns[1][i] = i < count / 2 ? 1 : -1;
    for (int mean = 1; mean <= 100000; mean *= 10) {
        fill_column(rig, 0, (Uniform){.mean = mean, .spread = 1});
        memset(kernel->data, 0, kernel->layout.size * sizeof *kernel->data);
        rig_run(rig, program, rig->rows);
        double squares = 0;
        for (size_t i = 0; i < kernel->layout.size; i++)
            squares += (double)kernel->data[i] * kernel->data[i];
        expect_near(rig, "a clipped step", sqrt(squares), 0.5 * 0.01, 1e-3);
    }
}

static void the_norm_of_a_gradient_whose_terms_cancel(void **state)
{
    (void)state;
    on_every_set("{model: {input_shape: [300], layers: [{type: Dense, name: layer, units: 100, "
                 "use_bias: false}]}, loss: mse, "
                 "optimizer: {type: SGD, learning_rate: 0.5, clipnorm: 0.01}}",
                 16, check_clipped_step);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batch_statistics),
        cmocka_unit_test(average_pooling),
        cmocka_unit_test(layer_statistics),
        cmocka_unit_test(gradients_of_kernels_and_biases),
        cmocka_unit_test(the_gradient_of_an_index_that_fills_a_batch),
        SANDBOX_TEST(losses_over_a_wide_output),
        cmocka_unit_test(softmax_over_a_vocabulary),
        cmocka_unit_test(the_norm_of_a_constraint),
        cmocka_unit_test(the_norm_of_a_gradient_whose_terms_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
