/* Each fusion, on a model made to set it off, against the reference kernels with no fusion. */
#include "support/fusion_examples.h"
#include "support/rig.h"

#include "ops/dense/matmul.h"
#include "ops/norm/columns.h"
#include "report/graphs/describe.h"

enum { ROWS = 21, STEPS = 3 };

static const Program *train(Rig *rig, const FusionExample *example, Setting setting)
{
    MemoryPool pool = {0};
    rig_open(rig, fusion_example_spec(&pool, example), setting, ROWS);
    pool_free(&pool);
    const Program *program = rig_program(rig, MODE_TRAIN, NULL);
    for (size_t step = 0; step < STEPS; step++)
        rig_run(rig, program, step == 1 ? 2 : ROWS); /* fewer rows than shards, too */
    return program;
}

static bool has_op(const Program *program, const char *title)
{
    for (size_t n = 0; n < program->graph.node_count; n++)
        if (text_equal(node_title(program->graph.nodes[n]).text, title))
            return true;
    return false;
}

static bool looks_fused(const Program *program, const FusionExample *example)
{
    return *example->op == '-' ? !has_op(program, example->op + 1) : has_op(program, example->op);
}

static void assert_fused(const Program *program, size_t example)
{
    bool fused = looks_fused(program, &fusion_examples[example]);
    if (!fused)
        print_error("example %zu has no %s\n", example, fusion_examples[example].op);
    assert_true(fused);
}

static void assert_same_weights(Rig *got, Rig *want, size_t example)
{
    for (size_t w = 0; w < want->network.model.weight_count; w++) {
        const Weight *ours = got->network.model.weights[w],
                     *theirs = want->network.model.weights[w];
        const float *a = rig_plain(got, ours, ours->data),
                    *b = rig_plain(want, theirs, theirs->data);
        for (size_t i = 0; i < shape_size(ours->shape); i++) {
            if (fabsf(a[i] - b[i]) <= 2e-6F * (1 + fabsf(b[i])))
                continue;
            print_error("example %zu on %s: %s[%zu] is %.8g, not %.8g\n", example,
                        got->network.engine.kernels->name, ours->name, i, a[i], b[i]);
            assert_true(false);
        }
    }
}

static void fused_plans_train_as_plain_ones_do(void **state)
{
    (void)state;
    for (size_t e = 0; e < fusion_example_count; e++) {
        Rig want;
        const Program *plain = train(&want, &fusion_examples[e], (Setting){"reference", 1, false});
        assert_false(looks_fused(plain, &fusion_examples[e]));
        for (size_t set = 0; kernels_available(set); set++) {
            for (size_t shards = 1; shards <= 3; shards += 2) {
                Rig got;
                const Program *program = train(&got, &fusion_examples[e],
                                               (Setting){kernels_available(set), shards, true});
                if (got.network.engine.kernels->packs && shards > 1)
                    assert_fused(program, e);
                assert_same_weights(&got, &want, e);
                rig_close(&got);
            }
        }
        rig_close(&want);
    }
}

static size_t count_packed_gradients(const Program *program)
{
    size_t count = 0;
    for (size_t n = 0; n < program->graph.node_count; n++) {
        const Node *node = program->graph.nodes[n];
        count += node->op == &op_matmul_by_transposed && node->split == BY_FEATURES;
        count += text_equal(node->op->name, "matmul_kernel_gradient") && node->scratch > 0;
    }
    return count;
}

static void large_dense_gradients_are_packed(void **state)
{
    (void)state;
    enum { MANY = 301 };
    const char *spec = "{model: {input_shape: [2], layers: [{type: Dense, units: 201, activation: "
                       "tanh}, {type: Dense, units: 203}]}, loss: mse, "
                       "optimizer: {type: SGD, learning_rate: 1}}";
    Rig want, got;
    rig_open(&want, spec, (Setting){"reference", 1, false}, MANY);
    rig_open(&got, spec, (Setting){.shards = 3, .fuse = true}, MANY);
    const Program *program = rig_program(&got, MODE_TRAIN, NULL);
    if (got.network.engine.kernels->packs)
        assert_int_equal(count_packed_gradients(program), 2);
    rig_run(&want, rig_program(&want, MODE_TRAIN, NULL), MANY);
    rig_run(&got, program, MANY);
    assert_same_weights(&got, &want, 0);
    rig_close(&got);
    rig_close(&want);
}

#define IMAGE_MODEL                                                                    \
    "{model: {input_shape: [29, 26, 3], layers: ["                                     \
    "{type: Conv2D, name: stem, filters: 35, kernel_size: 3, padding: same},"          \
    "{type: Conv2D, filters: 35, kernel_size: 3, padding: same},"                      \
    "{type: BatchNormalization, name: norm, momentum: 0.1, beta_initializer: normal}," \
    "{type: Add, from: [stem, norm]}, {type: Activation, activation: tanh},"           \
    "{type: MaxPooling2D, pool_size: 5, strides: 1, padding: same},"                   \
    "{type: Conv2D, filters: 18, kernel_size: 3, strides: 2, padding: same},"          \
    "GlobalAveragePooling2D, {type: Dense, units: 3}]}, loss: mse, optimizer: SGD}"

static bool is_split_within_samples(const Program *program, const char *op)
{
    for (size_t n = 0; n < program->graph.node_count; n++)
        if (text_equal(program->graph.nodes[n]->op->name, op))
            return program->graph.nodes[n]->split == BY_FEATURES;
    return false;
}

static void one_image_is_divided_among_the_shards(void **state)
{
    (void)state;
    static const size_t shard_counts[] = {2, 6, 64};
    Rig want;
    rig_open(&want, IMAGE_MODEL, (Setting){"reference", 1, false}, 1);
    rig_run(&want, rig_program(&want, MODE_TRAIN, NULL), 1);
    double loss = rig_run(&want, rig_program(&want, MODE_SCORE, NULL), 1);
    for (size_t i = 0; i < COUNT_OF(shard_counts); i++) {
        Rig got;
        rig_open(&got, IMAGE_MODEL, (Setting){.shards = shard_counts[i], .fuse = true}, 1);
        rig_run(&got, rig_program(&got, MODE_TRAIN, NULL), 1);
        assert_same_weights(&got, &want, i);
        const Program *scoring = rig_program(&got, MODE_SCORE, NULL);
        assert_float_equal(rig_run(&got, scoring, 1), loss, 1e-5 * loss);
        assert_true(is_split_within_samples(scoring, "convolution"));
        assert_true(is_split_within_samples(scoring, "max_pool"));
        if (got.network.engine.kernels->packs)
            assert_true(is_split_within_samples(scoring, "winograd"));
        rig_close(&got);
    }
    rig_close(&want);
}

static void weights_are_prepared_again_only_when_they_may_have_changed(void **state)
{
    (void)state;
    Rig rig;
    rig_open(&rig, IMAGE_MODEL, (Setting){.shards = 2, .fuse = true}, 2);
    const Program *scoring = rig_program(&rig, MODE_SCORE, NULL);
    assert_true(has_op(scoring, "fold_batch_norm"));
    assert_false(has_op(scoring, "affine"));
    rig.step.same_weights = true;
    double first = rig_run(&rig, scoring, 2);
    assert_true(rig_run(&rig, scoring, 2) == first);

    layer_weight(model_layer(&rig.network.model, "norm"), "beta")->data[0] += 1;
    assert_true(rig_run(&rig, scoring, 2) == first);
    rig.step.same_weights = false;
    assert_true(rig_run(&rig, scoring, 2) != first);
    rig_close(&rig);
}

/* One image, so that the shards divide its rows or its channels. */
static void a_depthwise_kernel_takes_in_its_norm(void **state)
{
    (void)state;
    static const char spec[] =
        "{model: {input_shape: [5, 4, 37], layers: [{type: DepthwiseConv2D, kernel_size: 3, "
        "padding: same, bias_initializer: RandomNormal}, {type: BatchNormalization, "
        "gamma_initializer: RandomNormal, moving_mean_initializer: RandomNormal}, ReLU, Flatten, "
        "{type: Dense, units: 3}]}, loss: mse}";
    Rig plain;
    rig_open(&plain, spec, (Setting){.kernels = "reference", .shards = 1}, 1);
    double want = rig_run(&plain, rig_program(&plain, MODE_SCORE, NULL), 1);
    for (size_t shards = 1; shards <= 6; shards++) {
        Rig rig;
        rig_open(&rig, spec, (Setting){.shards = shards, .fuse = true}, 1);
        const Program *scoring = rig_program(&rig, MODE_SCORE, NULL);
        assert_true(has_op(scoring, "fold_batch_norm"));
        assert_true(has_op(scoring, "depthwise+relu"));
        assert_true(fabs(rig_run(&rig, scoring, 1) - want) <= 1e-6 * want);
        rig_close(&rig);
    }
    rig_close(&plain);
}

/* Wide enough for several bands, with one window that lies wholly in the padding. */
static void an_expansion_is_filtered_a_band_at_a_time(void **state)
{
    (void)state;
    static const char spec[] =
        "{model: {input_shape: [27, 130, 3], layers: [{type: Conv2D, filters: 37, kernel_size: 1}, "
        "{type: BatchNormalization, beta_initializer: RandomNormal}, {type: ReLU, max_value: 6}, "
        "{type: ZeroPadding2D, padding: [[4, 1], [1, 0]]}, {type: DepthwiseConv2D, kernel_size: 3, "
        "strides: 2, bias_initializer: RandomNormal, activation: relu}, Flatten, "
        "{type: Dense, units: 3}]}, loss: mse}";
    for (size_t rows = 1; rows <= 2; rows++) {
        Rig plain;
        rig_open(&plain, spec, (Setting){.kernels = "reference", .shards = 1}, rows);
        double want = rig_run(&plain, rig_program(&plain, MODE_SCORE, NULL), rows);
        for (size_t shards = 1; shards <= 9; shards += 4) {
            Rig rig;
            rig_open(&rig, spec, (Setting){.shards = shards, .fuse = true}, rows);
            const Program *scoring = rig_program(&rig, MODE_SCORE, NULL);
            assert_true(has_op(scoring, "expand_depthwise+relu") ==
                        rig.network.engine.kernels->packs);
            assert_true(fabs(rig_run(&rig, scoring, rows) - want) <= 2e-6 * want);
            rig_close(&rig);
        }
        rig_close(&plain);
    }
}

static size_t count_recomputed_residuals(const Program *program)
{
    size_t count = 0;
    for (size_t n = 0; n < program->graph.node_count; n++)
        count += program->graph.nodes[n]->late && program->graph.nodes[n]->in[AFFINE_EXTRA];
    return count;
}

/* RepeatVector makes the model large enough. Of its five residuals, the fourth is stored. */
static void residuals_are_computed_again_in_a_large_model(void **state)
{
    (void)state;
    const char *spec =
        "{model: {input_shape: [4, 3, 5], blocks: {Link: {layers: [{type: Conv2D, filters: 5, "
        "kernel_size: 1}, {type: BatchNormalization, name: n}, {type: Add, from: [input, n]}, "
        "ReLU]}}, layers: [{type: Link, repeat: 5}, Flatten, {type: RepeatVector, n: 27000}, "
        "GlobalAveragePooling1D, {type: Dense, units: 3}]}, loss: mse, optimizer: SGD}";
    Rig want, got;
    rig_open(&want, spec, (Setting){.shards = 1}, ROWS);
    rig_open(&got, spec, (Setting){.shards = 3, .fuse = true}, ROWS);
    const Program *program = rig_program(&got, MODE_TRAIN, NULL);
    assert_int_equal(count_recomputed_residuals(program), 1 + 2 + 3 + 1);
    rig_run(&want, rig_program(&want, MODE_TRAIN, NULL), ROWS);
    rig_run(&got, program, ROWS);
    assert_same_weights(&got, &want, 0);
    rig_close(&got);
    rig_close(&want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fused_plans_train_as_plain_ones_do),
        cmocka_unit_test(large_dense_gradients_are_packed),
        cmocka_unit_test(one_image_is_divided_among_the_shards),
        cmocka_unit_test(weights_are_prepared_again_only_when_they_may_have_changed),
        cmocka_unit_test(an_expansion_is_filtered_a_band_at_a_time),
        cmocka_unit_test(residuals_are_computed_again_in_a_large_model),
        cmocka_unit_test(a_depthwise_kernel_takes_in_its_norm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
