/* Each fusion, on a model made to set it off, against the reference kernels with no fusion. */
#include "support/rig.h"

#include "report/graphs/describe.h"

enum { ROWS = 21, STEPS = 3 };

typedef struct Example {
    const char *op; /* that the fused plan must have */
    const char *shape, *layers, *optimizer;
} Example;

#define WIDE "{type: Dense, units: 83, activation: relu, kernel_regularizer: {l2: 0.1}}"
#define NORM "{type: BatchNormalization, renorm: true, beta_initializer: RandomNormal}"
#define NAMED_NORM(name) "{type: BatchNormalization, name: " name ", from: x}"
#define BRANCH(name, from) "{type: Dense, units: 40, name: " name ", from: " from "}"
#define FORK "{type: Rescaling, scale: 2, name: x},"
#define JOIN "{type: Add, from: [a, b]}"
#define CONV(more) "{type: Conv2D, filters: 19, kernel_size: 3, activation: relu" more "}"
#define ADAM(more) "{type: Adam, epsilon: 1e-2, amsgrad: true" more "}"

static const Example examples[] = {
    {"matmul+relu", "[50]", WIDE, "SGD"},
    {"feed+rescale", "[5, 9]", "Flatten, {type: Rescaling, scale: 3, offset: 1}," NORM, "SGD"},
    {"matmul_update", "[50]", WIDE "," WIDE, "{type: SGD, momentum: 0.9, clipvalue: 0.01}"},
    {"matmul_update", "[50]", "{type: Dense, units: 33, kernel_regularizer: l1}",
     "{type: RMSprop, epsilon: 1e-2}"},
    {"gram", "[150]", WIDE "," WIDE, ADAM(", clipnorm: 0.1")},
    {"gram", "[150]", "{type: Dense, units: 90, activation: tanh, kernel_regularizer: l2}",
     ADAM(", global_clipnorm: 0.1")},
    {"matmul_input_gradient_part", "[50]", WIDE "," WIDE, "SGD"},
    {"center", "[150]", NORM "," WIDE, ADAM(", clipnorm: 0.1")},
    {"center", "[51]", "{type: BatchNormalization, gamma_initializer: zeros}," WIDE, "SGD"},
    {"split_mean", "[150]", "{type: ReLU, threshold: 0.6}," NORM "," WIDE, "SGD"},
    {"split_mean", "[51]", "{type: Rescaling, scale: 1, offset: 20}, BatchNormalization," WIDE,
     "SGD"},
    {"center", "[51]", "{type: BatchNormalization, center: false}," WIDE, "SGD"},
    {"center", "[51]", "{type: BatchNormalization, scale: false}," WIDE, "SGD"},
    {"center", "[51]", NORM ", {type: Dense, units: 40, use_bias: false}," NORM "," WIDE, "SGD"},
    /* Two products share one gradient, and then one input as well. */
    {"center", "[51]",
     FORK NAMED_NORM("m") "," BRANCH("a", "m") "," NAMED_NORM("n") "," BRANCH("b", "n") "," JOIN,
     ADAM(", clipnorm: 0.1")},
    {"gram", "[200]", FORK NAMED_NORM("n") "," BRANCH("a", "n") "," BRANCH("b", "n") "," JOIN,
     ADAM(", clipnorm: 0.1")},
    /* The norm's output also goes round the product. */
    {"matmul_update", "[40]", FORK NAMED_NORM("a") "," BRANCH("b", "a") "," JOIN, "SGD"},
    {"unfold_kernel_gradient", "[150]", NORM "," WIDE, ADAM(", global_clipnorm: 0.1")},
    {"matmul_update", "[30, 30, 1]", CONV("") ", GlobalAveragePooling2D," WIDE "," WIDE,
     ADAM(", clipnorm: 0.1")},
    {"convolution+relu", "[9, 7, 2]", CONV("") ", MaxPooling2D, Flatten", "SGD"},
    {"sparse_input_gradient", "[9, 8, 2]", CONV("") "," CONV("") ", MaxPooling2D, Flatten", "SGD"},
    {"sparse_kernel_gradient", "[9, 8, 13]",
     CONV(", padding: same, strides: 2") ", {type: MaxPooling2D, padding: same}, Flatten",
     ADAM("")},
    {"sparse_input_gradient", "[9, 9, 2]",
     CONV("") "," CONV(
         ", padding: same, dilation_rate: [2, 1]") ", {type: MaxPooling2D, strides: 3}, Flatten",
     "SGD"},
};

static const Program *train(Rig *rig, const Example *example, Setting setting)
{
    Text spec = {0};
    text_printf(&spec,
                "{model: {input_shape: %s, layers: [%s, {type: Dense, units: 3}]}, loss: mse, "
                "optimizer: %s}",
                example->shape, example->layers, example->optimizer);
    rig_open(rig, text_get(&spec), setting, ROWS);
    text_free(&spec);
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
    for (size_t e = 0; e < COUNT_OF(examples); e++) {
        Rig want;
        assert_false(
            has_op(train(&want, &examples[e], (Setting){"reference", 1, false}), examples[e].op));
        for (size_t set = 0; kernels_available(set); set++) {
            for (size_t shards = 1; shards <= 3; shards += 2) {
                Rig got;
                const Program *program =
                    train(&got, &examples[e], (Setting){kernels_available(set), shards, true});
                if (got.network.engine.kernels->packs && shards > 1)
                    assert_true(has_op(program, examples[e].op));
                assert_same_weights(&got, &want, e);
                rig_close(&got);
            }
        }
        rig_close(&want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fused_plans_train_as_plain_ones_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
