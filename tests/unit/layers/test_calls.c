/* What a call of a layer may do beyond its plain result: use weights that another call uses too,
 * put out several values, and pass on a mask. */
#include "graph/autodiff.h"
#include "ops/elementwise/arithmetic.h"
#include "support/rig.h"

enum { ROWS = 9 };
#define RATE 0.5F

/* Two branches, `a` and `b`, of the same layer. */
typedef struct Twins {
    const char *shape, *layer;
    const char *after; /* more layers in each branch */
} Twins;

static const Twins twins[] = {
    {"[70]", "type: Dense, units: 40, activation: relu", ""},
    {"[3, 5]", "type: Dense, units: 7", ""},
    {"[8, 8, 12]", "type: Conv2D, filters: 19, kernel_size: 3, activation: relu", "MaxPooling2D,"},
    {"[40]", "type: BatchNormalization", "{type: Dense, units: 33},"},
    {"[3, 5]", "type: LayerNormalization, axis: [1, 2]", ""},
};

static Layer *layer_named(Rig *rig, const char *name)
{
    Layer *layer = model_layer(&rig->network.model, name);
    assert_non_null(layer);
    return layer;
}

/* With plain SGD, and with b using a's weights or else a copy of them. */
static void open_twins(Rig *rig, const Twins *example, Setting setting, bool shared)
{
    MemoryPool pool = {0};
    rig_open(rig,
             pool_printf(&pool,
                         "{model: {inputs: {x: %s, y: %s}, layers: ["
                         " {name: a, from: x, %s}, %s {type: Flatten, name: left},"
                         " {name: b, from: y, %s}, %s {type: Flatten, name: right},"
                         " {type: Multiply, from: [left, right]}, {type: Dense, units: 3}]},"
                         " loss: mse, optimizer: {type: SGD, learning_rate: %g}}",
                         example->shape, example->shape, example->layer, example->after,
                         example->layer, example->after, RATE),
             setting, ROWS);
    pool_free(&pool);
    Layer *a = layer_named(rig, "a"), *b = layer_named(rig, "b");
    for (size_t i = 0; i < a->weight_count; i++)
        memcpy(b->weights[i]->data, a->weights[i]->data,
               a->weights[i]->layout.size * sizeof(float));
    if (shared)
        b->weights = a->weights;
}

static void take_step(Rig *rig)
{
    rig_run(rig, rig_program(rig, MODE_TRAIN, NULL), ROWS);
}

/* With SGD, a shared weight moves by the sum of what its two copies would move by. */
static void check_sum_of_uses(const Twins *example, Setting setting)
{
    Rig apart, shared;
    open_twins(&apart, example, (Setting){.kernels = "reference", .shards = 1}, false);
    open_twins(&shared, example, setting, true);
    const Layer *a = layer_named(&apart, "a"), *b = layer_named(&apart, "b");
    const float **starts = pool_alloc(&apart.network.pool, a->weight_count, sizeof *starts);
    for (size_t w = 0; w < a->weight_count; w++)
        starts[w] = rig_plain(&apart, a->weights[w], a->weights[w]->data);
    take_step(&apart);
    take_step(&shared);

    for (size_t w = 0; w < a->weight_count; w++) {
        const Weight *weight = layer_named(&shared, "a")->weights[w];
        if (weight->is_state)
            continue;
        const float *got = rig_plain(&shared, weight, weight->data);
        const float *left = rig_plain(&apart, a->weights[w], a->weights[w]->data);
        const float *right = rig_plain(&apart, b->weights[w], b->weights[w]->data);
        float smaller_move = 0;
        for (size_t i = 0; i < shape_size(weight->shape); i++) {
            float by_left = left[i] - starts[w][i], by_right = right[i] - starts[w][i];
            assert_float_equal(got[i], starts[w][i] + by_left + by_right, 5e-6F);
            smaller_move = fmaxf(smaller_move, fminf(fabsf(by_left), fabsf(by_right)));
        }
        assert_true(smaller_move > 1e-3F); /* so either term would be missed */
    }
    rig_close(&apart);
    rig_close(&shared);
}

static void a_weight_that_is_used_twice_gets_both_gradients(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        for (size_t set = 0; kernels_available(set); set++)
            for (size_t way = 0; way < 4; way++)
                check_sum_of_uses(&twins[i], (Setting){.kernels = kernels_available(set),
                                                       .shards = way % 2 ? 3 : 1,
                                                       .fuse = way / 2});
}

/* An op with the outputs 2x and 3x. */

static void fork_forward(const Task *task)
{
    for (size_t i = 0; i < 2; i++)
        task->kernels->rescale(task_out(task, i), task_in(task, OP_INPUT), 2 + (float)i, 0);
}

static void fork_backward(Graph *graph, const Node *node)
{
    for (size_t i = 0; i < 2; i++)
        if (node->out[i]->gradient)
            graph_add_gradient(graph, node->in[OP_INPUT],
                               emit_rescale(graph, node->out[i]->gradient, 2 + (float)i, 0));
}

static const Op op_fork = {
    .name = "fork",
    .run = fork_forward,
    .backward = fork_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES), REQUIRED(SAMPLES)},
};

static Value *lower_fork(Graph *graph, const Layer *layer, LayerCall *call)
{
    Node *node = graph_node(graph, &op_fork, BY_SAMPLES, NULL, VALUES(call->inputs[0]));
    Value *first = node_batch_output(graph, node, layer->shape);
    call->outputs[1] = node_batch_output(graph, node, layer->shape);
    return first;
}

/* Calls a layer with those two outputs, and uses only the second. */
static Value *lower_second_output(Graph *graph, const Layer *layer, LayerCall *call)
{
    static const LayerType fork_type = {.lower = lower_fork};
    Layer *fork = pool_copy(graph->pool, layer, sizeof *layer);
    fork->type = &fork_type;
    LayerCall inner = *call;
    layer_call(graph, fork, &inner);
    return inner.outputs[1];
}

static void a_gradient_flows_from_any_output(void **state)
{
    (void)state;
    static const LayerType second_output = {.lower = lower_second_output};
    Rig rigs[2];
    for (size_t i = 0; i < 2; i++) {
        rig_open(&rigs[i],
                 "{model: {input_shape: [4], layers: [{type: Dense, units: 5},"
                 " {type: Rescaling, scale: 3}]}, loss: mse, optimizer: SGD}",
                 (Setting){.shards = 2, .fuse = true}, ROWS);
        if (i == 1)
            layer_named(&rigs[i], "rescaling")->type = &second_output;
        take_step(&rigs[i]);
    }
    const Weight *want = rigs[0].network.model.weights[0], *got = rigs[1].network.model.weights[0];
    assert_memory_equal(got->data, want->data, want->layout.size * sizeof(float));
    rig_close(&rigs[0]);
    rig_close(&rigs[1]);
}

/* A layer that makes its input the mask, and one that puts out the mask that reaches it. */

static Value *lower_make_mask(Graph *graph, const Layer *layer, LayerCall *call)
{
    (void)graph, (void)layer;
    call->mask = call->inputs[0];
    return call->inputs[0];
}

static Value *lower_show_mask(Graph *graph, const Layer *layer, LayerCall *call)
{
    (void)graph, (void)layer;
    return call->masks[0] ? call->masks[0] : call->inputs[0];
}

static bool mask_passes(const char *between)
{
    static const LayerType make_mask = {.lower = lower_make_mask};
    static const LayerType show_mask = {.lower = lower_show_mask};
    MemoryPool pool = {0};
    Rig rig;
    rig_open(&rig,
             pool_printf(&pool,
                         "{model: {input_shape: [4, 1], layers: [{type: Dropout, rate: 0, name: "
                         "maker}, %s, {type: Dropout, rate: 0, name: shower}]}, loss: mse}",
                         between),
             (Setting){.shards = 1}, ROWS);
    Layer *ends[] = {layer_named(&rig, "maker"), layer_named(&rig, "shower")};
    ends[0]->type = &make_mask;
    ends[1]->type = &show_mask;
    ends[0]->masked = true;
    for (size_t i = ends[0]->index + 1; i < ends[1]->index; i++) {
        Layer *layer = rig.network.model.layers[i];
        layer->masked = layer->type->keeps_mask && layer->inputs[0]->masked;
    }
    const Program *program = rig_program_fetching(&rig, MODE_PREDICT, (Layers){ends, 2});
    bool passed = program->fetched[0] == program->fetched[1];
    rig_close(&rig);
    pool_free(&pool);
    return passed;
}

static void a_mask_passes_only_layers_that_keep_it(void **state)
{
    (void)state;
    assert_true(mask_passes("{type: Dense, units: 3}, ReLU, LayerNormalization"));
    assert_false(mask_passes("{type: Dense, units: 3}, Flatten, ReLU"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_weight_that_is_used_twice_gets_both_gradients),
        cmocka_unit_test(a_gradient_flows_from_any_output),
        cmocka_unit_test(a_mask_passes_only_layers_that_keep_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
