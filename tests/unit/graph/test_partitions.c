/* The scheduler trusts each op's table of partitions, so a wrong entry would be a silent race. Here
 * every shard of every node runs twice: as it is, and with NaN in all that it claims not to touch.
 * It must give the same results both times, and write nothing outside its claim. */
#include <stdlib.h>

#include "graph/partition.h"
#include "ops/dense/sparse_matmul.h"
#include "support/fusion_examples.h"
#include "support/random_model.h"
#include "support/rig.h"

enum { ROWS = 7, SHARDS = 3, RANDOM_MODELS = 60 };

static bool has_copies(const Value *value)
{
    return value->storage == STORAGE_SHARDS || value->storage == STORAGE_COPIES;
}

static size_t element_count(const Value *value)
{
    if (value->storage == STORAGE_BATCH)
        return ROWS * value->layout.size;
    return (has_copies(value) ? SHARDS : 1) * value->layout.size;
}

/* Memory of its own for each value but a view, so that all stay alive and none is tiled. */
static void leave_the_arena(Graph *graph)
{
    for (size_t id = 0; id < graph->value_count; id++) {
        Value *value = graph->values[id];
        value->tiled = false;
        value->pitch = has_copies(value) ? value->layout.size : 0;
        if (!value->weight)
            value->data = pool_alloc(graph->pool, element_count(value) + PANEL, sizeof(float));
    }
    for (size_t id = 0; id < graph->value_count; id++)
        graph->values[id]->data = value_base(graph->values[id])->data;
}

static bool within(Span span, size_t index)
{
    return index >= span.first && index < span.first + span.count;
}

/* Padding goes with the last panel. */
static bool owns_column(const Task *task, size_t width, size_t column)
{
    return within(span_share(width, PANEL, task->shard, SHARDS), size_min(column, width - 1));
}

static bool claims(const Task *task, const Value *value, Partition partition, size_t element)
{
    const Layout *layout = &value->layout;
    size_t copy = element / layout->size, at = element % layout->size;
    switch (partition) {
    case PARTITION_SAMPLES:
        return within(task->samples, copy);
    case PARTITION_OWN_COPY:
        return copy == task->shard;
    case PARTITION_STORAGE:
        return within(layout_share(layout, task->shard, SHARDS), at);
    case PARTITION_FLAT:
        return owns_column(task, shape_size(value->shape), at);
    case PARTITION_COLUMNS:
        return owns_column(task, layout->columns,
                           layout->packed ? at / layout->panel * PANEL : at % layout->stride);
    default:
        return true;
    }
}

/* One array that a node may touch: an operand, or a slot of a weight that it writes. */
typedef struct Touched {
    const Value *value;
    Partition partition;
    bool written;
    float *data, *before, *after;
} Touched;

typedef struct Footprint {
    MemoryPool pool;
    Touched *arrays;
    size_t count;
} Footprint;

static void add_array(Footprint *footprint, Touched array)
{
    if (!array.data)
        return;
    /* A value that is two operands may be read wherever either allows. */
    for (size_t i = 0; i < footprint->count && !array.written; i++) {
        Touched *known = &footprint->arrays[i];
        if (known->data == array.data && known->partition == PARTITION_WHOLE)
            return;
    }
    size_t bytes = element_count(array.value) * sizeof(float);
    array.before = pool_copy(&footprint->pool, array.data, bytes);
    POOL_PUSH(&footprint->pool, footprint->arrays, footprint->count, array);
}

static Footprint footprint_of(const Graph *graph, const Node *node)
{
    Footprint footprint = {0};
    for (size_t i = 0; i < node->in_count; i++)
        if (node->in[i])
            add_array(&footprint, (Touched){.value = node->in[i],
                                            .partition = node_input_partition(graph, node, i),
                                            .data = node->in[i]->data});
    for (size_t i = 0; i < node->out_count; i++) {
        const Value *value = node->out[i];
        if (!value)
            continue;
        Touched array = {.value = value,
                         .partition = node_output_partition(graph, node, i),
                         .written = true,
                         .data = value->data};
        add_array(&footprint, array);
        for (size_t slot = 0; value->weight && slot < MAX_SLOTS; slot++) {
            array.data = value->weight->slots[slot];
            add_array(&footprint, array);
        }
    }
    return footprint;
}

static void expect_element(const Task *task, const float *got, const float *want, const char *fault)
{
    uint32_t got_bits, want_bits;
    memcpy(&got_bits, got, sizeof got_bits);
    memcpy(&want_bits, want, sizeof want_bits);
    if (got_bits != want_bits)
        print_error("%s %s, in shard %zu\n", task->node->op->name, fault, task->shard);
    assert_int_equal(got_bits, want_bits);
}

static void check_task(const Graph *graph, const Task *task)
{
    Footprint footprint = footprint_of(graph, task->node);
    Touched *first = footprint.arrays, *end = first + footprint.count;

    task->node->op->run(task);
    for (Touched *array = first; array < end; array++) {
        size_t count = element_count(array->value);
        array->after = pool_copy(&footprint.pool, array->data, count * sizeof(float));
        for (size_t i = 0; i < count; i++) {
            bool claimed = claims(task, array->value, array->partition, i);
            if (!claimed || !array->written)
                expect_element(task, &array->after[i], &array->before[i], "writes beyond its part");
        }
    }

    for (Touched *array = first; array < end; array++) {
        size_t count = element_count(array->value);
        memcpy(array->data, array->before, count * sizeof(float));
        for (size_t i = 0; i < count; i++)
            if (!claims(task, array->value, array->partition, i))
                array->data[i] = NAN;
    }
    task->node->op->run(task);
    for (Touched *array = first; array < end; array++)
        for (size_t i = 0, count = element_count(array->value); i < count; i++)
            if (claims(task, array->value, array->partition, i))
                expect_element(task, &array->data[i], &array->after[i], "reads beyond its part");

    for (Touched *array = first; array < end; array++)
        memcpy(array->data, array->after, element_count(array->value) * sizeof(float));
    pool_free(&footprint.pool);
}

/* With `is_sparse`, the input passes for a bag of tokens. */
static void check_model(const char *spec, Setting setting, bool is_sparse)
{
    Rig rig;
    rig_open(&rig, spec, setting, ROWS);
    rig.network.model.layers[0]->is_sparse = is_sparse;
    Graph *graph = &rig_program(&rig, MODE_TRAIN, NULL)->graph;
    if (is_sparse && setting.fuse)
        assert_ptr_equal(graph->nodes[0]->op, &op_sparse_matmul);
    leave_the_arena(graph);
    rig.step.total_rows = ROWS;
    Task task = {.step = &rig.step, .kernels = rig.network.engine.kernels, .shards = SHARDS};
    for (size_t n = 0; n < graph->node_count; n++) {
        task.node = graph->nodes[n];
        if (op_is_view(task.node->op))
            continue;
        task.scratch = memory_new(task.node->scratch + 1, sizeof(float));
        for (task.shard = 0; task.shard < SHARDS; task.shard++) {
            bool by_samples = task.node->split == BY_SAMPLES;
            task.samples = by_samples ? span_share(ROWS, 1, task.shard, SHARDS) : (Span){0, ROWS};
            check_task(graph, &task);
        }
        free(task.scratch);
    }
    rig_close(&rig);
}

static void check_every_way(const char *spec, bool is_sparse)
{
    check_model(spec, (Setting){.shards = SHARDS, .fuse = true}, is_sparse);
    check_model(spec, (Setting){.shards = SHARDS}, is_sparse);
    check_model(spec, (Setting){.kernels = "reference", .shards = SHARDS, .fuse = true}, is_sparse);
}

static void the_ops_of_fusions_keep_to_their_partitions(void **state)
{
    Sandbox *box = *state;
    for (size_t i = 0; i < fusion_example_count; i++)
        check_every_way(fusion_example_spec(&box->pool, &fusion_examples[i]), false);
}

static void the_ops_of_random_models_keep_to_their_partitions(void **state)
{
    Sandbox *box = *state;
    for (uint64_t number = 0; number < RANDOM_MODELS; number++)
        check_every_way(random_model(&box->pool, number), false);
}

static void products_with_a_bag_of_tokens_keep_to_their_partitions(void **state)
{
    (void)state;
    check_every_way(
        "{model: {input_shape: [23], layers: [{type: Dense, units: 53, activation: relu},"
        " {type: Dense, units: 3}]}, loss: mse}",
        true);
}

static void the_ops_of_sequences_keep_to_their_partitions(void **state)
{
    (void)state;
    check_every_way(
        "{model: {input_shape: [5], layers: ["
        " {type: Embedding, name: words, input_dim: 3, output_dim: 4, mask_zero: true},"
        " {type: Dense, units: 4, kernel_regularizer: l2},"
        " {type: PositionEmbedding, name: places, sequence_length: 5},"
        " {type: Add, from: [words, places]},"
        " {type: MultiHeadAttention, num_heads: 2, key_dim: 3, dropout: 0.2},"
        " {type: GRU, units: 19, return_sequences: true, dropout: 0.2, recurrent_dropout: 0.2},"
        " {type: Bidirectional, layer: {type: LSTM, units: 3}}]}, loss: mse, optimizer: Nadam}",
        false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_ops_of_fusions_keep_to_their_partitions),
        SANDBOX_TEST(the_ops_of_random_models_keep_to_their_partitions),
        cmocka_unit_test(products_with_a_bag_of_tokens_keep_to_their_partitions),
        cmocka_unit_test(the_ops_of_sequences_keep_to_their_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
