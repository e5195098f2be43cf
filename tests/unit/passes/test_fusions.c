/* Each fusion, on a model made to set it off, against the reference kernels with no fusion. */
#include "support/fusion_examples.h"
#include "support/rig.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fused_plans_train_as_plain_ones_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
