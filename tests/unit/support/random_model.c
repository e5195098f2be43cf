#include "random_model.h"

#include "base/random.h"
#include "base/text.h"

/* A layer's output. It is flat if its height is 0. */
typedef struct Tip {
    size_t layer, height, width, channels;
} Tip;

/* C does not order the arguments of a call, so each draw has a statement of its own. */
typedef struct Draft {
    Random random;
    Text inputs, layers, outputs, losses;
    size_t count;
} Draft;

static size_t below(Draft *draft, size_t limit)
{
    return random_below(&draft->random, limit);
}

static bool one_in(Draft *draft, size_t odds)
{
    return below(draft, odds) == 0;
}

#define PICK(draft, Type, ...) \
    ((const Type[]){__VA_ARGS__}[below(draft, COUNT_OF(((const Type[]){__VA_ARGS__})))])
#define PICK_TEXT(draft, ...) PICK(draft, Phrase, __VA_ARGS__)
typedef const char *Phrase;

/* Begins a layer that reads `from`, and returns its output if that has the same shape. */
static Tip begin(Draft *draft, Tip from, const char *type)
{
    text_printf(&draft->layers, "%s    - {name: n%zu, from: n%zu, type: %s",
                draft->layers.length ? "}\n" : "", draft->count, from.layer, type);
    from.layer = draft->count++;
    return from;
}

static void option(Draft *draft, size_t odds, const char *text)
{
    if (one_in(draft, odds))
        text_printf(&draft->layers, ", %s", text);
}

static Tip add_input(Draft *draft, Tip tip)
{
    tip.layer = draft->count++;
    text_printf(&draft->inputs, "    n%zu: [", tip.layer);
    if (tip.height)
        text_printf(&draft->inputs, "%zu, %zu, ", tip.height, tip.width);
    text_printf(&draft->inputs, "%zu]\n", tip.channels);
    return tip;
}

static void kernel_options(Draft *draft)
{
    text_printf(&draft->layers, ", activation: %s",
                PICK_TEXT(draft, "relu", "relu", "relu", "linear", "tanh", "sigmoid", "elu"));
    const char *bias = PICK_TEXT(draft, "use_bias: false", "bias_initializer: RandomNormal",
                                 "bias_initializer: RandomNormal, bias_regularizer: l2");
    option(draft, 1, bias);
    const char *penalty = PICK_TEXT(draft, "kernel_regularizer: l2", "kernel_regularizer: l2",
                                    "kernel_regularizer: {l1: 0.001, l2: 0.01}");
    option(draft, 3, penalty);
    option(draft, 12, "kernel_constraint: {type: MaxNorm, max_value: 0.7}");
    option(draft, 12, "trainable: false");
}

/* Around the widths of vectors and panels, and wide enough to be shared among shards. */
static size_t some_units(Draft *draft)
{
    return PICK(draft, size_t, 1, 2, 3, 7, 15, 16, 17, 31, 33, 48, 65, 97, 130);
}

static size_t some_filters(Draft *draft)
{
    return PICK(draft, size_t, 1, 2, 3, 5, 8, 9, 16, 17, 33);
}

static Tip add_dense(Draft *draft, Tip from, size_t units)
{
    Tip tip = begin(draft, from, "Dense");
    text_printf(&draft->layers, ", units: %zu", tip.channels = units);
    kernel_options(draft);
    return tip;
}

/* Chooses a window along one axis, and updates the axis's length. */
typedef struct Slide {
    size_t size, stride;
} Slide;

static Slide slide(Draft *draft, size_t *length, size_t strides, size_t dilation, bool same)
{
    Slide chosen;
    chosen.size = 1 + below(draft, same ? 4 : size_min(4, divide_up(*length, dilation)));
    chosen.stride = 1 + below(draft, strides);
    *length = divide_up(*length - (same ? 0 : (chosen.size - 1) * dilation), chosen.stride);
    return chosen;
}

static void window_options(Draft *draft, const char *key, Slide down, Slide across, bool same)
{
    text_printf(&draft->layers, ", %s: [%zu, %zu], strides: [%zu, %zu], padding: %s", key,
                down.size, across.size, down.stride, across.stride, same ? "same" : "valid");
}

static Tip add_convolution(Draft *draft, Tip from, size_t filters, bool keep_size)
{
    Tip tip = begin(draft, from, "Conv2D");
    bool same = keep_size || one_in(draft, 2);
    size_t strides = !keep_size && one_in(draft, 3) ? 3 : 1;
    size_t dilation = strides == 1 && one_in(draft, 4) ? 2 : 1;
    Slide down = slide(draft, &tip.height, strides, dilation, same);
    Slide across = slide(draft, &tip.width, strides, dilation, same);
    window_options(draft, "kernel_size", down, across, same);
    text_printf(&draft->layers, ", dilation_rate: %zu, filters: %zu", dilation,
                tip.channels = filters);
    kernel_options(draft);
    return tip;
}

static Tip add_pool(Draft *draft, Tip from)
{
    Tip tip = begin(draft, from, one_in(draft, 4) ? "AveragePooling2D" : "MaxPooling2D");
    if (tip.height > 1 && tip.width > 1 && one_in(draft, 2))
        return (Tip){tip.layer, tip.height / 2, tip.width / 2, tip.channels};
    bool same = one_in(draft, 2);
    Slide down = slide(draft, &tip.height, 3, 1, same);
    Slide across = slide(draft, &tip.width, 3, 1, same);
    window_options(draft, "pool_size", down, across, same);
    return tip;
}

static Tip add_enlargement(Draft *draft, Tip from)
{
    bool learns = one_in(draft, 2);
    Tip tip = begin(draft, from, learns ? "Conv2DTranspose" : "UpSampling2D");
    tip.height *= 2;
    tip.width *= 2;
    if (!learns) {
        option(draft, 2, "interpolation: bilinear");
        return tip;
    }
    Slide both = {1 + below(draft, 4), 2};
    window_options(draft, "kernel_size", both, both, true);
    text_printf(&draft->layers, ", filters: %zu", tip.channels = some_filters(draft));
    kernel_options(draft);
    return tip;
}

static Tip add_batch_norm(Draft *draft, Tip from)
{
    Tip tip = begin(draft, from, "BatchNormalization, momentum: 0.5, epsilon: 0.05");
    option(draft, 3, "renorm: true");
    option(draft, 1, one_in(draft, 5) ? "center: false" : "beta_initializer: RandomNormal");
    option(draft, 5, "scale: false");
    option(draft, 10, "trainable: false");
    return tip;
}

static Tip add_shape_keeper(Draft *draft, Tip from)
{
    if (from.height && one_in(draft, 5))
        return begin(draft, from,
                     PICK_TEXT(draft, "RandomFlip", "RandomRotation, factor: 0.1",
                               "RandomZoom, height_factor: 0.2"));
    return begin(draft, from,
                 PICK_TEXT(draft, "ReLU", "LeakyReLU", "Activation, activation: tanh", "Softmax",
                           "Dropout, rate: 0.25", "LayerNormalization, epsilon: 0.05",
                           "Rescaling, scale: 0.5, offset: 0.25"));
}

static Tip add_merge(Draft *draft, Tip a, Tip b)
{
    const char *type = "Concatenate";
    if (a.channels == b.channels && !one_in(draft, 4))
        type = one_in(draft, 3) ? "Multiply" : "Add";
    else
        a.channels += b.channels;
    text_printf(&draft->layers, "}\n    - {name: n%zu, from: [n%zu, n%zu], type: %s", draft->count,
                a.layer, b.layer, type);
    a.layer = draft->count++;
    return a;
}

static Tip add_weights(Draft *draft, Tip from, size_t channels, bool keep_size)
{
    if (!channels)
        channels = from.height ? some_filters(draft) : some_units(draft);
    return from.height && !one_in(draft, 10) ? add_convolution(draft, from, channels, keep_size)
                                             : add_dense(draft, from, channels);
}

static Tip add_branch(Draft *draft, Tip from)
{
    Tip side = add_weights(draft, from, one_in(draft, 3) ? 0 : from.channels, true);
    if (one_in(draft, 3))
        side = add_batch_norm(draft, side);
    if (one_in(draft, 3))
        from = add_weights(draft, from, side.channels, true);
    return one_in(draft, 2) ? add_merge(draft, from, side) : add_merge(draft, side, from);
}

static Tip add_blocks(Draft *draft, Tip tip, size_t count)
{
    while (count--) {
        size_t kind = below(draft, 10);
        if (kind < 2)
            tip = add_batch_norm(draft, tip);
        else if (kind < 4)
            tip = add_shape_keeper(draft, tip);
        else if (kind < 6)
            tip = add_branch(draft, tip);
        else if (kind < 7 && tip.height && tip.height * tip.width < 30)
            tip = add_enlargement(draft, tip);
        else
            tip = add_weights(draft, tip, 0, false);
        if (tip.height && one_in(draft, 3))
            tip = add_pool(draft, tip);
    }
    return tip;
}

static void add_output(Draft *draft, Tip from)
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
    size_t head = below(draft, COUNT_OF(heads)), units = PICK(draft, size_t, 2, 3, 10, 17);
    Tip tip = begin(draft, from, "Dense");
    text_printf(&draft->layers, ", units: %zu, activation: %s", units, heads[head].activation);
    text_printf(&draft->outputs, "    - n%zu\n", tip.layer);
    text_printf(&draft->losses, "  n%zu: %s\n", tip.layer, heads[head].loss);
}

static Tip add_image_part(Draft *draft)
{
    Tip tip = {.height = 1 + below(draft, 11)};
    tip.width = 1 + below(draft, 11);
    tip.channels = PICK(draft, size_t, 1, 2, 3, 5);
    tip = add_input(draft, tip);
    tip = add_blocks(draft, tip, 1 + below(draft, 4));
    if (one_in(draft, 6))
        add_output(draft, tip);
    size_t size = tip.height * tip.width * tip.channels;
    bool average = size > 600 || one_in(draft, 4);
    tip = begin(draft, tip, average ? "GlobalAveragePooling2D" : "Flatten");
    return (Tip){tip.layer, .channels = average ? tip.channels : size};
}

static Tip add_flat_part(Draft *draft)
{
    Tip tip = add_input(draft, (Tip){.channels = PICK(draft, size_t, 1, 5, 16, 51, 150)});
    if (one_in(draft, 3))
        tip = add_batch_norm(draft, tip);
    return add_weights(draft, tip, 0, false);
}

/* A large epsilon, or a gradient of pure rounding error would move its weight by a whole step. */
static void write_optimizer(Draft *draft, Text *text)
{
    text_printf(text, "optimizer: {learning_rate: 0.01, type: %s",
                PICK_TEXT(draft, "SGD", "SGD, momentum: 0.9", "SGD, momentum: 0.5, nesterov: true",
                          "Adam, epsilon: 0.01", "Adam, epsilon: 0.01, amsgrad: true",
                          "AdamW, epsilon: 0.01, weight_decay: 0.1", "RMSprop, epsilon: 0.01",
                          "RMSprop, epsilon: 0.01, momentum: 0.5, centered: true"));
    text_printf(text, "%s}\n",
                PICK_TEXT(draft, "", "", ", clipnorm: 0.1", ", clipnorm: 2",
                          ", global_clipnorm: 0.3", ", clipvalue: 0.01"));
}

const char *random_model(MemoryPool *pool, uint64_t number)
{
    Draft draft = {.random = {.key = random_key(number, "model")}};
    Tip tip = number % 2 ? add_image_part(&draft) : add_flat_part(&draft);
    if (one_in(&draft, 5))
        tip = add_merge(&draft, tip, add_flat_part(&draft));
    if (one_in(&draft, 6))
        add_output(&draft, tip);
    add_output(&draft, add_blocks(&draft, tip, below(&draft, number % 2 ? 2 : 5)));
    Text text = {0};
    text_printf(&text, "model:\n  inputs:\n%s  layers:\n%s}\n  outputs:\n%sloss:\n%s",
                text_finish(&draft.inputs, pool), text_finish(&draft.layers, pool),
                text_finish(&draft.outputs, pool), text_finish(&draft.losses, pool));
    write_optimizer(&draft, &text);
    return text_finish(&text, pool);
}
