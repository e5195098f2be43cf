/* Convolutions that are wide enough for Winograd's method, at random sizes and on random numbers of
 * shards, against the direct method on one. They are smooth, so that only rounding differs. */
#include <stdio.h>

#include "base/random.h"
#include "support/rig.h"

enum { MODELS = 30 };

static size_t pick(Random *random, size_t least, size_t most)
{
    return least + random_below(random, most - least + 1);
}

static const char *random_spec(MemoryPool *pool, Random *random)
{
    Text text = {0};
    size_t height = pick(random, 12, 21), width = pick(random, 12, 21);
    text_printf(&text, "{model: {input_shape: [%zu, %zu, 2], layers: [", height, width);
    text_printf(&text, "{type: Dense, units: %zu},", pick(random, 17, 50));
    for (size_t layer = 0; layer < 2; layer++) {
        size_t down = pick(random, 0, 1) ? 3 : pick(random, 1, 5);
        size_t across = pick(random, 0, 1) ? down : pick(random, 1, 5);
        if (!pick(random, 0, 3))
            text_printf(&text, "{type: ZeroPadding2D, padding: [[3, 0], [1, 4]]},");
        const char *type = pick(random, 0, 3) ? "Conv2D" : "Conv2DTranspose";
        const char *padding = pick(random, 0, 1) ? "same" : "valid";
        size_t stride = layer == 1 && pick(random, 0, 2) ? pick(random, 2, 3) : 1;
        text_printf(&text, "{type: %s, filters: %zu, padding: %s, ", type, pick(random, 17, 50),
                    padding);
        if (stride > 1)
            text_printf(&text, "strides: [%zu, 2], kernel_size: [%zu, %zu]},", stride,
                        down + 2 * stride - 3, across + 2);
        else
            text_printf(&text, "kernel_size: [%zu, %zu]},", down, across);
        if (pick(random, 0, 1))
            text_printf(&text, "{type: BatchNormalization, momentum: 0.5},");
        text_printf(&text, "{type: Activation, activation: tanh},");
    }
    text_printf(&text, "{type: Dense, units: 2}]}, loss: mse}");
    return text_finish(&text, pool);
}

static bool has_op(const Program *program, const char *name)
{
    for (size_t n = 0; n < program->graph.node_count; n++)
        if (text_equal(program->graph.nodes[n]->op->name, name))
            return true;
    return false;
}

/* The largest difference between two programs' gradients, over the largest gradient. */
static double gradient_gap(Rig *got, const Program *ours, Rig *want, const Program *theirs)
{
    double gap = 0, largest = 0;
    for (size_t w = 0; w < want->network.model.weight_count; w++) {
        const Weight *weight = want->network.model.weights[w];
        if (!theirs->gradients[w])
            continue;
        const float *a = rig_plain(got, weight, ours->gradients[w]->data);
        const float *b = rig_plain(want, weight, theirs->gradients[w]->data);
        for (size_t i = 0; i < shape_size(weight->shape); i++) {
            assert_true(isfinite(a[i]));
            gap = fmax(gap, fabsf(a[i] - b[i]));
            largest = fmax(largest, fabsf(b[i]));
        }
    }
    return gap / largest;
}

static void fused_convolutions_equal_direct_ones(void **state)
{
    Sandbox *box = *state;
    size_t by_winograd = 0, phased = 0;
    bool packs = false;
    for (uint64_t model = 0; model < MODELS; model++) {
        Random random = {.key = model};
        const char *spec = random_spec(&box->pool, &random);
        size_t rows = pick(&random, 1, 12), shards = pick(&random, 1, 5);
        Rig want, got;
        rig_open(&want, spec, (Setting){.shards = 1}, rows);
        rig_open(&got, spec, (Setting){.shards = shards, .fuse = true}, rows);
        const Program *theirs = rig_program(&want, MODE_PROBE, NULL);
        const Program *ours = rig_program(&got, MODE_PROBE, NULL);
        size_t used = pick(&random, 0, 2) ? rows : pick(&random, 1, rows);
        rig_run(&want, theirs, used);
        rig_run(&got, ours, used);
        double gap = gradient_gap(&got, ours, &want, theirs);
        double loss = rig_run(&want, rig_program(&want, MODE_SCORE, NULL), used);
        gap = fmax(gap, fabs(rig_run(&got, rig_program(&got, MODE_SCORE, NULL), used) / loss - 1));
        if (!(gap < 5e-5))
            fprintf(stderr, "off by %g on %zu rows and %zu shards: %s\n", gap, rows, shards, spec);
        assert_true(gap < 5e-5);
        by_winograd += has_op(ours, "winograd");
        phased += has_op(ours, "phase_kernel");
        packs = got.network.engine.kernels->packs;
        rig_close(&got);
        rig_close(&want);
    }
    assert_true(!packs || (by_winograd >= MODELS / 4 && phased >= MODELS / 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(fused_convolutions_equal_direct_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
