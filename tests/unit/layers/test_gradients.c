/* Every registered layer and loss: its gradients against finite differences, and every way of
 * running it against the plainest. A new one fails here until it has an example. */
#include "base/random.h"
#include "layers/registry.h"
#include "support/rig.h"

/* `layers` stand between Dense layers, so that gradients must pass through them. They may also read
 * `a` and `b` (the shape given), `thin` (the same with one channel) and `ids` (six, under 11). */
typedef struct LayerExample {
    Shape shape;
    const char *layers;
} LayerExample;

/* clang-format off */
#define FLAT {1, {37}}
#define SERIES {2, {3, 18}}
#define LONG_SERIES {2, {11, 9}}
#define IMAGE {3, {5, 7, 19}}
#define THIN_IMAGE {3, {9, 6, 3}}
/* clang-format on */

static const LayerExample layer_examples[] = {
    {FLAT, "{type: Dense, units: 50, activation: relu}, {type: Dense, units: 1, use_bias: false}"},
    {SERIES, "{type: Dense, units: 33, activation: sigmoid}"},
    {SERIES, "{type: Dense, name: once, units: 18, activation: tanh}, {type: Shared, layer: once}"},
    {SERIES, "{type: GRU, name: once, units: 18, return_sequences: true}, "
             "{type: Shared, layer: once}"},
    {IMAGE, "{type: Conv2D, filters: 17, kernel_size: [2, 3], padding: same, activation: relu}"},
    {THIN_IMAGE, "{type: Conv2D, filters: 5, kernel_size: 3, strides: [2, 3], padding: same}"},
    {THIN_IMAGE, "{type: Conv2D, filters: 33, kernel_size: 2, dilation_rate: [3, 2]}"},
    {THIN_IMAGE, "{type: Conv2D, filters: 18, kernel_size: 2, activation: relu}, MaxPooling2D"},
    {THIN_IMAGE, "{type: Conv2DTranspose, filters: 17, kernel_size: 3, strides: 2, padding: same}"},
    {IMAGE, "{type: Conv2DTranspose, filters: 2, kernel_size: [1, 3], strides: [2, 1]}"},
    {SERIES, "{type: Conv1D, filters: 39, kernel_size: 2, groups: 3, padding: causal}"},
    {THIN_IMAGE, "{type: Conv2D, filters: 6, kernel_size: 2, groups: 3, activation: tanh},"
                 "{type: Conv2D, filters: 34, kernel_size: 2, groups: 2}, MaxPooling2D"},
    {IMAGE, "{type: DepthwiseConv2D, kernel_size: 3, padding: same, activation: relu}"},
    {IMAGE, "{type: DepthwiseConv2D, kernel_size: [5, 2], strides: [2, 3], padding: same}"},
    {THIN_IMAGE, "{type: SeparableConv2D, filters: 5, kernel_size: [2, 4], dilation_rate: [3, 2], "
                 "depth_multiplier: 3, padding: same}"},
    {LONG_SERIES, "{type: DepthwiseConv1D, kernel_size: 4, strides: 3, depth_multiplier: 2}"},
    {SERIES, "{type: SeparableConv1D, filters: 17, kernel_size: 5, padding: causal}"},
    {IMAGE, "{type: MaxPooling2D, pool_size: 3, strides: 2, padding: same}"},
    {THIN_IMAGE, "MaxPooling2D"},
    {IMAGE, "{type: AveragePooling2D, pool_size: [2, 3], strides: 2, padding: same}"},
    {IMAGE, "GlobalAveragePooling2D"},
    {THIN_IMAGE, "{type: GlobalAveragePooling2D, keepdims: true}"},
    {IMAGE, "{type: UpSampling2D, size: [3, 2]}"},
    {THIN_IMAGE, "{type: UpSampling2D, size: [2, 3], interpolation: bilinear}"},
    {LONG_SERIES, "{type: Conv1D, filters: 17, kernel_size: 3, dilation_rate: 2, padding: causal}"},
    {SERIES, "{type: Conv1DTranspose, filters: 5, kernel_size: 3, strides: 2}, Cropping1D"},
    {LONG_SERIES, "{type: ZeroPadding1D, padding: [3, 0]}, MaxPooling1D, UpSampling1D"},
    {LONG_SERIES, "{type: AveragePooling1D, pool_size: 3, padding: same}, GlobalMaxPooling1D"},
    {SERIES, "{type: GlobalAveragePooling1D, keepdims: true}"},
    {LONG_SERIES, "{type: ReLU, from: thin}, Masking, {type: Dense, units: 19}, GlobalAvgPool1D"},
    {THIN_IMAGE, "{type: Cropping2D, cropping: [[1, 2], 1]}, ZeroPadding2D, GlobalMaxPooling2D"},
    {FLAT, "BatchNormalization"},
    {IMAGE, "BatchNormalization, ReLU, {type: Dropout, rate: 0.2}"},
    {SERIES, "{type: BatchNormalization, trainable: false}"},
    {FLAT, "{type: BatchNormalization, training: false, moving_mean_initializer: ones}"},
    {IMAGE, "{type: BatchNormalization, training: false, epsilon: 2}, ReLU"},
    {FLAT, "{type: LayerNormalization, gamma_initializer: random_normal}"},
    {IMAGE, "{type: LayerNormalization, scale: false}"},
    {SERIES, "{type: LayerNormalization, axis: [1, 2], center: false}"},
    {FLAT, "{type: Dropout, rate: 0.4}"},
    {IMAGE, "{type: Dropout, rate: 0.4, noise_shape: [null, 1, null, 1], seed: 3}"},
    {FLAT, "{type: Embedding, from: ids, input_dim: 11, output_dim: 19}"},
    {FLAT, "{type: Embedding, from: ids, input_dim: 11, output_dim: 5, mask_zero: true}"},
    {SERIES, "Masking"},
    {FLAT, "Masking, BatchNormalization"},
    {FLAT, "{type: Embedding, from: ids, input_dim: 11, output_dim: 19, mask_zero: true}, "
           "{type: BatchNormalization, fused: false}"},
    {SERIES, "{type: Masking, name: m}, {type: Concatenate, from: [m, b], axis: 1}"},
    {SERIES, "{type: SpatialDropout1D, rate: 0.3}"},
    {IMAGE, "{type: SpatialDropout2D, rate: 0.3}"},
    {IMAGE, "{type: Permute, dims: [3, 1, 2]}"},
    {SERIES, "{type: TimeDistributed, layer: {type: Dense, units: 7, activation: softmax}}"},
    {FLAT, "{type: RepeatVector, n: 3}"},
    {SERIES, "{type: PositionEmbedding, name: p, sequence_length: 3}, "
             "{type: Multiply, from: [a, p]}"},
    {SERIES, "{type: MultiHeadAttention, num_heads: 3, key_dim: 7, use_causal_mask: true}"},
    {SERIES, "{type: MultiHeadAttention, from: [a, b, x], num_heads: 2, key_dim: 3, value_dim: 9, "
             "dropout: 0.3, output_shape: [2, 5]}"},
    {SERIES, "{type: LSTM, units: 17, return_sequences: true, dropout: 0.3}"},
    {SERIES, "{type: LSTM, units: 5, activation: swish, dropout: 0.2, recurrent_dropout: 0.3}"},
    {SERIES, "{type: GRU, units: 9, go_backwards: true, recurrent_dropout: 0.3}"},
    {SERIES, "{type: GRU, units: 19, reset_after: false, recurrent_activation: gelu, "
             "dropout: 0.2, recurrent_dropout: 0.2}"},
    {SERIES, "{type: SimpleRNN, units: 3, activation: linear, recurrent_dropout: 0.3}"},
    {SERIES, "{type: Bidirectional, layer: {type: GRU, units: 8, return_sequences: true}}"},
    {FLAT, "{type: Activation, activation: elu}, {type: Activation, activation: gelu}"},
    {IMAGE, "{type: Activation, activation: swish}"},
    {FLAT, "{type: Activation, activation: selu}, {type: Activation, activation: softplus}"},
    {FLAT, "{type: Rescaling, scale: 8}, {type: Activation, activation: hard_swish}, "
           "{type: Activation, activation: relu6}"},
    {FLAT, "{type: Rescaling, scale: 4}, {type: Activation, activation: hard_sigmoid}"},
    {IMAGE, "{type: GaussianNoise, stddev: 0.3}"},
    {FLAT, "ReLU"},
    {FLAT, "{type: ReLU, max_value: 0.5, negative_slope: 0.3}"},
    {SERIES, "{type: ReLU, threshold: 0.001, negative_slope: 0.1}"},
    {IMAGE, "LeakyReLU"},
    {SERIES, "Softmax"},
    {FLAT, "{type: Add, from: [a, b, a]}"},
    {IMAGE, "{type: Add, from: [thin, b]}"},
    {FLAT, "{type: Multiply, from: [a, b, a, thin]}"},
    {IMAGE, "{type: GlobalAveragePooling2D, name: mean}, {type: Multiply, from: [b, mean, thin]}"},
    {IMAGE,
     "{type: AveragePooling2D, name: rows, pool_size: [1, 7]}, {type: Add, from: [rows, b]}"},
    {IMAGE, "{type: Subtract, from: [thin, b]}"},
    {FLAT, "{type: Average, from: [a, b, thin]}"},
    {FLAT, "{type: Dot, from: [a, b], axes: 1, normalize: true}"},
    {SERIES, "{type: Dot, from: [a, b], axes: -1}"},
    {SERIES, "{type: Dot, from: [a, thin], axes: [1, 1], normalize: true}"},
    {FLAT, "{type: Concatenate, from: [a, thin, b]}"},
    {IMAGE, "{type: Concatenate, from: [a, b, a], axis: 2}"},
    {SERIES, "{type: Reshape, target_shape: [2, -1, 3]}"},
    {IMAGE, "Flatten"},
    {FLAT, "{type: Rescaling, scale: -3, offset: 1}"},
    {THIN_IMAGE, "{type: Rescaling, scale: [2, -1, 0.5], offset: 1}"},
    {THIN_IMAGE, "{type: Rescaling, from: thin, scale: 2, offset: [1, 0, -1]}"},
    {THIN_IMAGE, "{type: Resizing, height: 4, width: 11}"},
    {IMAGE, "{type: Resizing, height: 8, width: 3, interpolation: nearest, "
            "crop_to_aspect_ratio: true}"},
    {THIN_IMAGE, "{type: RandomBrightness, factor: 0.3, value_range: [-1, 1]}"},
    {FLAT, "Normalization"},
    {THIN_IMAGE, "{type: Normalization, mean: [1, 2, 3], variance: [4, 0.5, 2]}"},
    {SERIES, "{type: Normalization, axis: null, mean: 1, variance: 3, invert: true}"},
    {THIN_IMAGE, "RandomFlip"},
    {THIN_IMAGE, "{type: RandomTranslation, height_factor: 0.9, width_factor: 1, fill_mode: wrap}"},
    {IMAGE, "{type: RandomRotation, factor: 1, fill_mode: constant, fill_value: 1}"},
    {THIN_IMAGE, "{type: RandomZoom, height_factor: 1, interpolation: nearest}"},
    {THIN_IMAGE, "{type: RandomCrop, height: 4, width: 5}"},
    {THIN_IMAGE, "{type: RandomContrast, factor: 0.9}"},
};

typedef struct LossExample {
    const char *loss;
    const char *last; /* the layers that follow Dense(5) */
} LossExample;

#define INTO_0_1 "{type: Activation, activation: sigmoid}, {type: Rescaling, scale: 0.9}"

static const LossExample loss_examples[] = {
    {"SparseCategoricalCrossentropy", "Softmax"},
    {"SparseCategoricalCrossentropy", INTO_0_1},
    {"SparseCategoricalCrossentropy, from_logits: true}, fit: {class_weight: {1: 3, 2: 0}", ""},
    {"SparseCategoricalCrossentropy, label_smoothing: 0.2", "Softmax"},
    {"CategoricalCrossentropy, label_smoothing: 0.2", "Softmax"},
    {"CategoricalCrossentropy", INTO_0_1},
    {"BinaryCrossentropy, from_logits: true, label_smoothing: 0.2", ""},
    {"BinaryCrossentropy", INTO_0_1},
    {"BinaryFocalCrossentropy, from_logits: true, apply_class_balancing: true", ""},
    {"BinaryFocalCrossentropy, gamma: 1.5, label_smoothing: 0.2", INTO_0_1},
    {"CategoricalFocalCrossentropy, alpha: [1, 2, 0.5, 1, 3]", "Softmax"},
    {"CategoricalFocalCrossentropy, gamma: 0.5, label_smoothing: 0.2", INTO_0_1},
    {"MeanAbsolutePercentageError", ""},
    {"MeanSquaredError", ""},
    {"MeanSquaredError, reduction: sum", ""},
    {"MeanAbsoluteError", ""},
    {"Huber, delta: 0.7", ""},
    {"l2_loss", ""},
};

enum {
    LAYER_EXAMPLES = COUNT_OF(layer_examples),
    EXAMPLES = LAYER_EXAMPLES + COUNT_OF(loss_examples)
};

static const char *example_spec(MemoryPool *pool, size_t index)
{
    if (index >= LAYER_EXAMPLES) {
        const LossExample *example = &loss_examples[index - LAYER_EXAMPLES];
        return pool_printf(pool,
                           "{model: {input_shape: [3, 4], layers: [{type: Dense, units: 5}, %s]}, "
                           "optimizer: SGD, loss: {type: %s}}",
                           example->last, example->loss);
    }
    const LayerExample *example = &layer_examples[index];
    size_t width = shape_last(example->shape);
    return pool_printf(pool,
                       "model:\n"
                       "  inputs: {x: %s, ids: [2, 3]}\n"
                       "  layers: [\n"
                       "    {type: Dense, name: thin, from: x, units: 1},\n"
                       "    {type: Dense, name: b, from: x, units: %zu},\n"
                       "    {type: Dense, name: a, from: x, units: %zu, activation: tanh},\n"
                       "    %s,\n"
                       "    {type: Dense, units: 3}]\n"
                       "loss: mse\n"
                       "optimizer: {type: SGD, learning_rate: 0.1}\n",
                       format_shape(example->shape).text, width, width, example->layers);
}

static bool uses(const Network *network, const ComponentType *type)
{
    for (size_t i = 0; i < network->model.layer_count; i++) {
        const Layer *layer = network->model.layers[i];
        bool is_one =
            layer->original ? text_equal(type->name, LAYER_SHARED) : layer->spec.type == type;
        if (layer->used && is_one)
            return true;
    }
    return network->objective.scores[0].spec->type == type;
}

static void require_examples(MemoryPool *pool, const Family *family, size_t first, size_t end)
{
    for (const ComponentType *const *type = family->types; *type; type++) {
        bool found = false;
        for (size_t i = first; !found && i < end; i++) {
            Rig rig;
            rig_open(&rig, example_spec(pool, i), (Setting){0}, 1);
            found = uses(&rig.network, *type);
            rig_close(&rig);
        }
        if (!found)
            print_error("the %s %s has no example\n", family->noun, (*type)->name);
        assert_true(found);
    }
}

static void every_layer_and_loss_has_an_example(void **state)
{
    Sandbox *box = *state;
    require_examples(&box->pool, &layer_family, 0, LAYER_EXAMPLES);
    require_examples(&box->pool, &loss_family, LAYER_EXAMPLES, EXAMPLES);
}

static void every_layer_has_an_onnx_form(void **state)
{
    (void)state;
    for (const ComponentType *const *type = layer_family.types; *type; type++)
        if (!text_equal((*type)->name, LAYER_SHARED)) /* which has its original's */
            assert_non_null(((const LayerType *)*type)->onnx);
}

static double largest(const float *values, size_t count)
{
    double top = 0;
    for (size_t i = 0; i < count; i++)
        top = fmax(top, fabsf(values[i]));
    return top;
}

/* A long step may cross a kink and a short one drown in rounding, so any of them may agree. */
static bool has_slope(Rig *rig, const Program *program, float *element, double slope, double room)
{
    static const float steps[] = {1e-2F, 3e-3F, 1e-3F, 3e-4F, 1e-4F};
    float start = *element;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        float above = *element = start + steps[i];
        double rise = rig_run(rig, program, rig->rows);
        float below = *element = start - steps[i];
        rise -= rig_run(rig, program, rig->rows);
        *element = start;
        if (fabs(rise / (above - below) - slope) <= room)
            return true;
    }
    return false;
}

static void check_slopes(Rig *rig, const Program *program, const Weight *weight, const char *spec)
{
    enum { ELEMENTS = 6 };
    rig_run(rig, program, rig->rows);
    assert_non_null(program->gradients[weight->index]);
    const float *gradient = rig_plain(rig, weight, program->gradients[weight->index]->data);
    size_t count = shape_size(weight->shape), columns = weight->layout.columns;
    double scale = largest(gradient, count);
    Random random = {.key = weight->index};
    for (size_t n = 0; n < ELEMENTS; n++) {
        size_t i = n == 0 ? count - 1 : random_below(&random, count);
        float *element = weight->data + layout_at(&weight->layout, i / columns, i % columns);
        bool right = scale > 0 && has_slope(rig, program, element, gradient[i], 0.01 * scale);
        if (!right)
            print_error("%s\n%s[%zu] does not have the slope %g\n", spec, weight->name, i,
                        gradient[i]);
        assert_true(right);
    }
}

/* A key's bias adds the same to all the scores of a query, which a softmax ignores. */
static bool has_slopes(const Weight *weight)
{
    return weight_is_trained(weight) && !text_equal(weight->role, "key_bias");
}

static void gradients_are_the_slopes_of_the_loss(void **state)
{
    Sandbox *box = *state;
    for (size_t i = 0; i < 2 * (size_t)EXAMPLES; i++) {
        const char *spec = example_spec(&box->pool, i / 2);
        Rig rig;
        rig_open(&rig, spec, (Setting){.shards = i % 2 ? 3 : 1, .fuse = i % 2}, 4);
        const Program *program = rig_program(&rig, MODE_PROBE, NULL);
        for (size_t w = 0; w < rig.network.model.weight_count; w++)
            if (has_slopes(rig.network.model.weights[w]))
                check_slopes(&rig, program, rig.network.model.weights[w], spec);
        rig_close(&rig);
    }
}

/* Enough rows for images to be taken in tiles; then fewer than the shards, over stale results. */
static const size_t batch_rows[] = {41, 2};

typedef struct Outcome {
    Rig rig;
    double loss, inference_loss;
    float **changes; /* of each weight */
} Outcome;

static void take_steps(Outcome *outcome, const char *spec, Setting setting)
{
    Rig *rig = &outcome->rig;
    rig_open(rig, spec, setting, batch_rows[0]);
    const Model *model = &rig->network.model;
    outcome->inference_loss = rig_run(rig, rig_program(rig, MODE_SCORE, NULL), rig->rows);
    const Program *program = rig_program(rig, MODE_TRAIN, NULL);
    outcome->loss = 0;
    outcome->changes = pool_alloc(&rig->network.pool, model->weight_count, sizeof(float *));
    for (size_t w = 0; w < model->weight_count; w++)
        outcome->changes[w] = rig_plain(rig, model->weights[w], model->weights[w]->data);
    for (size_t i = 0; i < COUNT_OF(batch_rows); i++)
        outcome->loss += rig_run(rig, program, batch_rows[i]);
    for (size_t w = 0; w < model->weight_count; w++) {
        const float *now = rig_plain(rig, model->weights[w], model->weights[w]->data);
        for (size_t i = 0; i < shape_size(model->weights[w]->shape); i++)
            outcome->changes[w][i] = now[i] - outcome->changes[w][i];
    }
}

/* Null if nothing differs by more than rounding. */
static const char *difference(const Outcome *got, const Outcome *want)
{
    if (!(fabs(got->loss - want->loss) <= 1e-4 * want->loss))
        return "the loss";
    if (!(fabs(got->inference_loss - want->inference_loss) <= 1e-5 * want->inference_loss))
        return "the loss at inference";
    const Model *model = &want->rig.network.model;
    for (size_t w = 0; w < model->weight_count; w++) {
        size_t count = shape_size(model->weights[w]->shape);
        double room = 1e-3 * largest(want->changes[w], count) + 2e-7;
        for (size_t i = 0; i < count; i++)
            if (!(fabsf(got->changes[w][i] - want->changes[w][i]) <= room))
                return model->weights[w]->name;
    }
    return NULL;
}

static void compare(const Outcome *want, const char *spec, Setting setting)
{
    Outcome got;
    take_steps(&got, spec, setting);
    const char *what = difference(&got, want);
    if (what)
        print_error("%s\n%s differs with %s kernels on %zu shards, %s\n", spec, what,
                    setting.kernels, setting.shards, setting.fuse ? "fused" : "unfused");
    assert_null(what);
    rig_close(&got.rig);
}

static void every_way_of_running_agrees_with_the_reference(void **state)
{
    Sandbox *box = *state;
    for (size_t i = 0; i < EXAMPLES; i++) {
        const char *spec = example_spec(&box->pool, i);
        Outcome want;
        take_steps(&want, spec, (Setting){"reference", 1, false});
        for (size_t set = 0; kernels_available(set); set++)
            for (size_t way = 0; way < 4; way++)
                compare(&want, spec, (Setting){kernels_available(set), way % 2 ? 3 : 1, way / 2});
        rig_close(&want.rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(every_layer_and_loss_has_an_example),
        cmocka_unit_test(every_layer_has_an_onnx_form),
        SANDBOX_TEST(gradients_are_the_slopes_of_the_loss),
        SANDBOX_TEST(every_way_of_running_agrees_with_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
