#include "random_model.h"

#include "base/random.h"
#include "base/text/text.h"

/* A layer's output. It is flat if its height is 0. */
typedef struct LayerOutput {
    size_t layer, height, width, channels;
} LayerOutput;

/* C does not order the arguments of a call, so each draw has a statement of its own. */
typedef struct Generator {
    Random random;
    Text inputs, layers, outputs, losses;
    size_t count;
} Generator;

static size_t below(Generator *gen, size_t limit)
{
    return random_below(&gen->random, limit);
}

static bool one_in(Generator *gen, size_t odds)
{
    return below(gen, odds) == 0;
}

#define PICK(gen, Type, ...) \
    ((const Type[]){__VA_ARGS__}[below(gen, COUNT_OF(((const Type[]){__VA_ARGS__})))])
#define PICK_TEXT(gen, ...) PICK(gen, String, __VA_ARGS__)
typedef const char *String;

/* Begins a layer that reads `from`, and returns its output if that has the same shape. */
static LayerOutput begin(Generator *gen, LayerOutput from, const char *type)
{
    text_printf(&gen->layers, "%s    - {name: n%zu, from: n%zu, type: %s",
                gen->layers.length ? "}\n" : "", gen->count, from.layer, type);
    from.layer = gen->count++;
    return from;
}

static void option(Generator *gen, size_t odds, const char *text)
{
    if (one_in(gen, odds))
        text_printf(&gen->layers, ", %s", text);
}

static LayerOutput add_input(Generator *gen, LayerOutput last)
{
    last.layer = gen->count++;
    text_printf(&gen->inputs, "    n%zu: [", last.layer);
    if (last.height)
        text_printf(&gen->inputs, "%zu, %zu, ", last.height, last.width);
    text_printf(&gen->inputs, "%zu]\n", last.channels);
    return last;
}

static void kernel_options(Generator *gen)
{
    text_printf(&gen->layers, ", activation: %s",
                PICK_TEXT(gen, "relu", "relu", "relu", "linear", "tanh", "sigmoid", "elu"));
    const char *bias = PICK_TEXT(gen, "use_bias: false", "bias_initializer: RandomNormal",
                                 "bias_initializer: RandomNormal, bias_regularizer: l2");
    option(gen, 1, bias);
    const char *penalty = PICK_TEXT(gen, "kernel_regularizer: l2", "kernel_regularizer: l2",
                                    "kernel_regularizer: {l1: 0.001, l2: 0.01}");
    option(gen, 3, penalty);
    option(gen, 12, "kernel_constraint: {type: MaxNorm, max_value: 0.7}");
    option(gen, 12, "trainable: false");
}

/* Around the widths of vectors and panels, and wide enough to be shared among shards. */
static size_t some_units(Generator *gen)
{
    return PICK(gen, size_t, 1, 2, 3, 7, 15, 16, 17, 31, 33, 48, 65, 97, 130);
}

static size_t some_filters(Generator *gen)
{
    return PICK(gen, size_t, 1, 2, 3, 5, 8, 9, 16, 17, 33);
}

static LayerOutput add_dense(Generator *gen, LayerOutput from, size_t units)
{
    LayerOutput last = begin(gen, from, "Dense");
    last.channels = units;
    text_printf(&gen->layers, ", units: %zu", units);
    kernel_options(gen);
    return last;
}

typedef struct WindowChoice {
    size_t size, stride;
} WindowChoice;

/* Chooses a window along one axis, and updates the axis's length. */
static WindowChoice choose_window(Generator *gen, size_t *length, size_t strides, size_t dilation,
                                  bool same)
{
    WindowChoice chosen;
    chosen.size = 1 + below(gen, same ? 4 : size_min(4, divide_up(*length, dilation)));
    chosen.stride = 1 + below(gen, strides);
    *length = divide_up(*length - (same ? 0 : (chosen.size - 1) * dilation), chosen.stride);
    return chosen;
}

static void window_options(Generator *gen, const char *key, WindowChoice down, WindowChoice across,
                           bool same)
{
    text_printf(&gen->layers, ", %s: [%zu, %zu], strides: [%zu, %zu], padding: %s", key, down.size,
                across.size, down.stride, across.stride, same ? "same" : "valid");
}

static LayerOutput add_convolution(Generator *gen, LayerOutput from, size_t filters, bool keep_size)
{
    LayerOutput last = begin(gen, from, "Conv2D");
    bool same = keep_size || one_in(gen, 2);
    size_t strides = !keep_size && one_in(gen, 3) ? 3 : 1;
    size_t dilation = strides == 1 && one_in(gen, 4) ? 2 : 1;
    WindowChoice down = choose_window(gen, &last.height, strides, dilation, same);
    WindowChoice across = choose_window(gen, &last.width, strides, dilation, same);
    window_options(gen, "kernel_size", down, across, same);
    last.channels = filters;
    text_printf(&gen->layers, ", dilation_rate: %zu, filters: %zu", dilation, filters);
    kernel_options(gen);
    return last;
}

static LayerOutput add_pool(Generator *gen, LayerOutput from)
{
    LayerOutput last = begin(gen, from, one_in(gen, 4) ? "AveragePooling2D" : "MaxPooling2D");
    if (last.height > 1 && last.width > 1 && one_in(gen, 2))
        return (LayerOutput){.layer = last.layer,
                             .height = last.height / 2,
                             .width = last.width / 2,
                             .channels = last.channels};
    bool same = one_in(gen, 2);
    WindowChoice down = choose_window(gen, &last.height, 3, 1, same);
    WindowChoice across = choose_window(gen, &last.width, 3, 1, same);
    window_options(gen, "pool_size", down, across, same);
    return last;
}

static LayerOutput add_upsampling(Generator *gen, LayerOutput from)
{
    bool learns = one_in(gen, 2);
    LayerOutput last = begin(gen, from, learns ? "Conv2DTranspose" : "UpSampling2D");
    last.height *= 2;
    last.width *= 2;
    if (!learns) {
        option(gen, 2, "interpolation: bilinear");
        return last;
    }
    WindowChoice both = {.size = 1 + below(gen, 4), .stride = 2};
    window_options(gen, "kernel_size", both, both, true);
    last.channels = some_filters(gen);
    text_printf(&gen->layers, ", filters: %zu", last.channels);
    kernel_options(gen);
    return last;
}

static LayerOutput add_batch_norm(Generator *gen, LayerOutput from)
{
    LayerOutput last = begin(gen, from, "BatchNormalization, momentum: 0.5, epsilon: 0.05");
    option(gen, 3, "renorm: true");
    option(gen, 1, one_in(gen, 5) ? "center: false" : "beta_initializer: RandomNormal");
    option(gen, 5, "scale: false");
    option(gen, 10, "trainable: false");
    return last;
}

static LayerOutput add_shape_keeper(Generator *gen, LayerOutput from)
{
    if (from.height && one_in(gen, 5))
        return begin(gen, from,
                     PICK_TEXT(gen, "RandomFlip", "RandomRotation, factor: 0.1",
                               "RandomZoom, height_factor: 0.2"));
    return begin(gen, from,
                 PICK_TEXT(gen, "ReLU", "LeakyReLU", "Activation, activation: tanh", "Softmax",
                           "Dropout, rate: 0.25", "LayerNormalization, epsilon: 0.05",
                           "Rescaling, scale: 0.5, offset: 0.25"));
}

static LayerOutput add_merge(Generator *gen, LayerOutput a, LayerOutput b)
{
    const char *type = "Concatenate";
    if (a.channels == b.channels && !one_in(gen, 4))
        type = one_in(gen, 3) ? "Multiply" : "Add";
    else
        a.channels += b.channels;
    text_printf(&gen->layers, "}\n    - {name: n%zu, from: [n%zu, n%zu], type: %s", gen->count,
                a.layer, b.layer, type);
    a.layer = gen->count++;
    return a;
}

static LayerOutput add_weights(Generator *gen, LayerOutput from, size_t channels, bool keep_size)
{
    if (!channels)
        channels = from.height ? some_filters(gen) : some_units(gen);
    return from.height && !one_in(gen, 10) ? add_convolution(gen, from, channels, keep_size)
                                           : add_dense(gen, from, channels);
}

static LayerOutput add_branch(Generator *gen, LayerOutput from)
{
    LayerOutput side = add_weights(gen, from, one_in(gen, 3) ? 0 : from.channels, true);
    if (one_in(gen, 3))
        side = add_batch_norm(gen, side);
    if (one_in(gen, 3))
        from = add_weights(gen, from, side.channels, true);
    return one_in(gen, 2) ? add_merge(gen, from, side) : add_merge(gen, side, from);
}

static LayerOutput add_blocks(Generator *gen, LayerOutput last, size_t count)
{
    while (count--) {
        size_t kind = below(gen, 10);
        if (kind < 2)
            last = add_batch_norm(gen, last);
        else if (kind < 4)
            last = add_shape_keeper(gen, last);
        else if (kind < 6)
            last = add_branch(gen, last);
        else if (kind < 7 && last.height && last.height * last.width < 30)
            last = add_upsampling(gen, last);
        else
            last = add_weights(gen, last, 0, false);
        if (last.height && one_in(gen, 3))
            last = add_pool(gen, last);
    }
    return last;
}

static void add_output(Generator *gen, LayerOutput from)
{
    static const struct {
        const char *activation, *loss;
    } heads[] = {
        {"softmax", "sparse_categorical_crossentropy"},
        {"softmax", "{type: CategoricalCrossentropy, label_smoothing: 0.1}"},
        {"linear", "{type: SparseCategoricalCrossentropy, from_logits: true}"},
        {"sigmoid", "binary_crossentropy"},
        {"linear", "mse"},
        {"tanh", "huber"},
    };
    size_t head = below(gen, COUNT_OF(heads)), units = PICK(gen, size_t, 2, 3, 10, 17);
    LayerOutput last = begin(gen, from, "Dense");
    text_printf(&gen->layers, ", units: %zu, activation: %s", units, heads[head].activation);
    text_printf(&gen->outputs, "    - n%zu\n", last.layer);
    text_printf(&gen->losses, "  n%zu: %s\n", last.layer, heads[head].loss);
}

static LayerOutput add_image_part(Generator *gen)
{
    LayerOutput last = {.height = 1 + below(gen, 11)};
    last.width = 1 + below(gen, 11);
    last.channels = PICK(gen, size_t, 1, 2, 3, 5);
    last = add_input(gen, last);
    last = add_blocks(gen, last, 1 + below(gen, 4));
    if (one_in(gen, 6))
        add_output(gen, last);
    size_t size = last.height * last.width * last.channels;
    bool average = size > 600 || one_in(gen, 4);
    last = begin(gen, last, average ? "GlobalAveragePooling2D" : "Flatten");
    return (LayerOutput){.layer = last.layer, .channels = average ? last.channels : size};
}

static LayerOutput add_flat_part(Generator *gen)
{
    LayerOutput last =
        add_input(gen, (LayerOutput){.channels = PICK(gen, size_t, 1, 5, 16, 51, 150)});
    if (one_in(gen, 3))
        last = add_batch_norm(gen, last);
    return add_weights(gen, last, 0, false);
}

/* A large epsilon, or a gradient of pure rounding error would move its weight by a whole step. */
static void write_optimizer(Generator *gen, Text *text)
{
    text_printf(text, "optimizer: {learning_rate: 0.01, type: %s",
                PICK_TEXT(gen, "SGD", "SGD, momentum: 0.9", "SGD, momentum: 0.5, nesterov: true",
                          "Adam, epsilon: 0.01", "Adam, epsilon: 0.01, amsgrad: true",
                          "AdamW, epsilon: 0.01, weight_decay: 0.1", "RMSprop, epsilon: 0.01",
                          "RMSprop, epsilon: 0.01, momentum: 0.5, centered: true",
                          "Nadam, epsilon: 0.01", "Adagrad", "Adadelta, epsilon: 0.01",
                          "SGD, use_ema: true, ema_momentum: 0.5, ema_overwrite_frequency: 2"));
    text_printf(text, "%s}\n",
                PICK_TEXT(gen, "", "", ", clipnorm: 0.1", ", clipnorm: 2", ", global_clipnorm: 0.3",
                          ", clipvalue: 0.01"));
}

const char *random_model(MemoryPool *pool, uint64_t number)
{
    Generator gen = {.random = {.key = random_key(number, "model")}};
    LayerOutput last = number % 2 ? add_image_part(&gen) : add_flat_part(&gen);
    if (one_in(&gen, 5))
        last = add_merge(&gen, last, add_flat_part(&gen));
    if (one_in(&gen, 6))
        add_output(&gen, last);
    add_output(&gen, add_blocks(&gen, last, below(&gen, number % 2 ? 2 : 5)));
    Text text = {0};
    text_printf(&text, "model:\n  inputs:\n%s  layers:\n%s}\n  outputs:\n%sloss:\n%s",
                text_finish(&gen.inputs, pool), text_finish(&gen.layers, pool),
                text_finish(&gen.outputs, pool), text_finish(&gen.losses, pool));
    write_optimizer(&gen, &text);
    return text_finish(&text, pool);
}
