/* What the compiler makes of a graph: stages, fusions and memory.
 *
 * The plans of some shipped specs are kept in plans/, so that a change to one shows in review. To
 * accept a change, run this with CNET_RECORD_PLANS=1. */
#include <stdlib.h>

#include "report/graphs/describe.h"
#include "support/rig.h"
#include "train/optimizers/optimizer.h"

/* As the vector kernels would have it, whatever this CPU runs. */
static const char *describe_plan(MemoryPool *pool, const char *path, size_t shards)
{
    Error error;
    Spec spec;
    Model model;
    Objective objective;
    assert_true(spec_load(pool, path, NO_OVERRIDES, &spec, &error));
    NetworkSpec network = spec_network(&spec);
    assert_true(model_build(pool, &network.model, true, &model, &error));
    assert_true(objective_build(pool, &network.objective, &model, &objective, &error));
    Engine engine = {.fuse = true, .verify = true, .shards = shards, .cluster = cluster_alone()};
    ProgramRequest request = {.mode = MODE_TRAIN,
                              .batch_size = (size_t)spec.fit.batch_size,
                              .clipping = optimizer_clipping(&spec.optimizer)};
    const Plan *plan = program_compile(pool, &model, &objective, &engine, request)->plan;

    Text text = {0};
    const Schedule *schedule = plan_schedule(plan);
    text_printf(&text, "%zu stages, %zu bytes\n", schedule->count, plan_bytes(plan));
    for (size_t s = 0; s < schedule->count; s++) {
        const Stage *stage = &schedule->stages[s];
        for (size_t n = 0; n < stage->count; n++) {
            const Node *node = stage->nodes[n];
            bool begins = n == 0 || node->split != stage->nodes[n - 1]->split;
            if (begins && node->split == UNSPLIT)
                text_printf(&text, "stage %zu, in every shard\n", s);
            if (begins && node->split == BY_FEATURES)
                text_printf(&text, "stage %zu, by features\n", s);
            if (begins && node->split == BY_SAMPLES)
                text_printf(&text, "stage %zu, by samples, %zu at a time\n", s, stage->tile);
            text_printf(&text, "    %s (%s)\n", node_title(node).text, node_subject(node));
        }
    }
    return text_finish(&text, pool);
}

static void shipped_specs_have_their_recorded_plans(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t shards;
    } plans[] = {{"mnist-mlp", 2}, {"mnist-cnn", 2}, {"mnist-cnn", 8}, {"depth-normals", 2}};
    MemoryPool pool = {0};
    Error error;
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        const char *name = plans[i].name;
        const char *plan =
            describe_plan(&pool, pool_printf(&pool, "specs/%s.yaml", name), plans[i].shards);
        const char *path =
            pool_printf(&pool, "tests/unit/exec/plans/%s-%zu.txt", name, plans[i].shards);
        if (getenv("CNET_RECORD_PLANS"))
            assert_true(file_replace(path, (Bytes){plan, strlen(plan)}, 0, &error));
        Bytes recorded;
        assert_true(file_read(&pool, path, SIZE_MAX / 2, STATUS_DATA, &recorded, &error));
        assert_string_equal(plan, recorded.data);
    }
    pool_free(&pool);
}

static void run_nothing(const Task *task)
{
    (void)task;
}

/* How many stages it takes to write a value under one partition and read it under another. */
static size_t stages_between(Partition written, Partition read, Storage storage, Layout layout)
{
    MemoryPool pool = {0};
    Graph graph = {.pool = &pool, .batch_size = 8, .shards = 4};
    const Op writer = {.run = run_nothing, .outputs = {{.partition = written}}};
    const Op reader = {.run = run_nothing, .inputs = {{.partition = read}}};
    Node *node = graph_node(&graph, &writer, BY_FEATURES, NULL, NO_VALUES);
    Value *value = node_output(&graph, node, storage, SHAPE(layout.rows, layout.columns), layout);
    graph_node(&graph, &reader, BY_FEATURES, NULL, VALUES(value));
    size_t count = schedule_graph(&graph).count;
    pool_free(&pool);
    return count;
}

static void only_equal_partitions_share_a_stage(void **state)
{
    (void)state;
    Layout row = layout_sample(SHAPE(100)), image = layout_sample(SHAPE(5, 5, 64));
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_COLUMNS, STORAGE_BATCH, image), 1);
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_FLAT, STORAGE_BATCH, row), 1);
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_FLAT, STORAGE_BATCH, image), 2);
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_WHOLE, STORAGE_BATCH, row), 2);
    assert_int_equal(stages_between(PARTITION_WHOLE, PARTITION_WHOLE, STORAGE_BATCH, row), 2);

    /* A shard's run of the memory is its columns only if there is a panel for each shard. */
    Layout wide = layout_packed(SHAPE(9, 64)), narrow = layout_packed(SHAPE(9, 48));
    Layout plain = layout_plain(SHAPE(9, 64));
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_STORAGE, STORAGE_ONCE, wide), 1);
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_STORAGE, STORAGE_ONCE, narrow), 2);
    assert_int_equal(stages_between(PARTITION_COLUMNS, PARTITION_STORAGE, STORAGE_ONCE, plain), 2);
}

/* Fetches a Dense layer's output of [4, units], and the same reshaped to `target`. */
static bool reshape_shares_memory(size_t units, const char *target)
{
    MemoryPool pool = {0};
    Rig rig;
    rig_open(&rig,
             pool_printf(&pool,
                         "{model: {input_shape: [4, 3], layers: [{type: Dense, units: %zu},"
                         " {type: Reshape, target_shape: %s}]}, loss: mse}",
                         units, target),
             (Setting){.shards = 2}, 5);
    Layers both = {rig.network.model.layers + 1, 2};
    const Program *program = rig_program_fetching(&rig, MODE_PREDICT, both);
    rig_run(&rig, program, rig.rows);
    const Value *dense = program->fetched[0], *reshaped = program->fetched[1];
    for (size_t i = 0; i < rig.rows; i++)
        assert_memory_equal(value_sample(dense, i), value_sample(reshaped, i),
                            4 * units * sizeof(float));
    bool shared = dense->data == reshaped->data;
    rig_close(&rig);
    pool_free(&pool);
    return shared;
}

static void a_reshape_copies_only_to_pad_its_samples(void **state)
{
    (void)state;
    assert_true(reshape_shares_memory(5, "[2, 10]"));
    assert_true(reshape_shares_memory(12, "[48]"));
    assert_false(reshape_shares_memory(5, "[20]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shipped_specs_have_their_recorded_plans),
        cmocka_unit_test(only_equal_partitions_share_a_stage),
        cmocka_unit_test(a_reshape_copies_only_to_pad_its_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
