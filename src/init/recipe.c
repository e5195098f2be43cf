#include "init/recipe.h"

#include <math.h>

enum { MANY_ROWS = 100000 };

typedef struct HeadStyle {
    const char *activation; /* as an option, after a comma */
    const char *loss, *metrics;
} HeadStyle;

static const HeadStyle styles[] = {
    [HEAD_NUMBERS] = {"", "mse", "[rmse, mae]"},
    [HEAD_TWO_CLASSES] = {", activation: sigmoid", "binary_crossentropy", "[accuracy, auc]"},
    [HEAD_CLASSES] = {", activation: softmax", "sparse_categorical_crossentropy", "[accuracy]"},
    [HEAD_ONE_HOT] = {", activation: softmax", "categorical_crossentropy", "[accuracy]"},
    [HEAD_LABELS] = {", activation: sigmoid", "binary_crossentropy", "[binary_accuracy, auc]"},
};

static size_t clamp(size_t value, size_t least, size_t greatest)
{
    return size_min(size_max(value, least), greatest);
}

/* The largest power of two, within the limits, that leaves an epoch so many steps. */
static size_t choose_batch_size(size_t rows, size_t steps, size_t least, size_t greatest)
{
    size_t size = least;
    while (size < greatest && 2 * size * steps <= rows)
        size *= 2;
    return size;
}

/* Bins let a network bend sharply, as trees do, but a small table cannot fill them. */
size_t recipe_bins(size_t rows, size_t columns)
{
    enum {
        LEAST_ROWS = 2000,
        ROWS_A_BIN = 250,
        LEAST_BINS = 4,
        MOST_BINS = 64,
        BINS_IN_ALL = 1024
    };
    size_t bins = size_min(size_min(rows / ROWS_A_BIN, MOST_BINS), BINS_IN_ALL / columns);
    return rows < LEAST_ROWS || bins < LEAST_BINS ? 0 : bins;
}

static void write_one_head(Draft *draft, const ModelHead *head)
{
    const HeadStyle *style = &styles[head->kind];
    draft_line(draft, NULL, "    - {type: Dense, units: %zu%s}\n", head->units, style->activation);
    draft_line(draft, NULL, "loss: %s", style->loss);
    draft_line(draft, NULL, "metrics: %s", style->metrics);
}

/* Ends the model with `last`, a layer's type and options, and the outputs that read it. Then gives
 * each output its objective. */
static void write_heads(Draft *draft, const char *last)
{
    const ModelHead *heads = draft->problem.heads;
    size_t count = draft->problem.head_count;
    draft_line(draft, NULL, "    - {type: %s%s}", last, count > 1 ? ", name: trunk" : "");
    if (count == 1) {
        write_one_head(draft, heads);
        return;
    }
    for (size_t i = 0; i < count; i++)
        draft_line(draft, NULL, "    - {type: Dense, name: %s, from: trunk, units: %zu%s}",
                   heads[i].name, heads[i].units, styles[heads[i].kind].activation);
    draft_line(draft, NULL, "  outputs:");
    for (size_t i = 0; i < count; i++)
        draft_line(draft, NULL, "    - %s", heads[i].name);
    draft_line(draft, NULL, "\nloss:");
    for (size_t i = 0; i < count; i++)
        draft_line(draft, NULL, "  %s: %s", heads[i].name, styles[heads[i].kind].loss);
    draft_line(draft, NULL, "metrics:");
    for (size_t i = 0; i < count; i++)
        draft_line(draft, NULL, "  %s: %s", heads[i].name, styles[heads[i].kind].metrics);
}

static void begin_model(Draft *draft)
{
    const Problem *problem = &draft->problem;
    draft_line(draft, NULL, "\nmodel:");
    if (problem->input != INPUT_FEATURES && problem->input != INPUT_TEXT)
        draft_line(draft, NULL, "  input_shape: %s", format_shape(problem->shape).text);
    draft_line(draft, NULL, "  layers:");
    if (problem->is_bytes)
        draft_line(draft, NULL, "    - {type: Rescaling, scale: 1/255}");
    else if (problem->input == INPUT_IMAGES)
        draft_line(draft, NULL, "    - {type: Normalization, axis: null}");
    else if (problem->input == INPUT_NUMBERS)
        draft_line(draft, "scales each input", "    - {type: BatchNormalization, momentum: 0.9}");
}

static void write_early_stopping(Draft *draft, size_t patience)
{
    draft_line(draft, NULL, "  - {type: EarlyStopping, patience: %zu, restore_best_weights: true}",
               patience);
}

static void write_averaging_callbacks(Draft *draft, size_t patience)
{
    draft_line(draft, NULL, "callbacks:");
    draft_line(draft, "score and keep the averaged weights",
               "  - {type: SwapEMAWeights, swap_on_epoch: true}");
    write_early_stopping(draft, patience);
}

/* Many rows need room rather than dropout. Neighbouring bins say nearly the same, so dropping some
 * smooths what the model makes of a number. */
static void write_dense_layers(Draft *draft)
{
    static const char wide[] = "Dense, units: 256, activation: relu";
    static const char narrow[] = "Dense, units: 128, activation: relu";
    static const char dropout[] = "Dropout, rate: 0.2";
    const char *const large[] = {wide, wide, wide, NULL};
    const char *const binned[] = {"Dropout, rate: 0.1", narrow, narrow, NULL};
    const char *const plain[] = {narrow, dropout, narrow, dropout, NULL};
    const char *const *layer = draft->problem.has_bins ? binned : plain;
    if (draft->problem.rows >= MANY_ROWS)
        layer = large;
    for (; layer[1]; layer++)
        draft_line(draft, NULL, "    - {type: %s}", *layer);
    write_heads(draft, *layer);
}

/* The rate stays constant and the weights are averaged, which does what a falling rate does but
 * needs no number of steps, so training may stop at any epoch. */
static void write_perceptron(Draft *draft)
{
    enum { STEPS_AN_EPOCH = 50, PATIENT_STEPS = 700, MOST_STEPS = 6000, EPOCHS_REMEMBERED = 4 };
    const double rate = 0.004, most_decay = 0.5;
    size_t rows = draft->problem.rows;
    size_t batch_size = choose_batch_size(rows, STEPS_AN_EPOCH, 32, rows < MANY_ROWS ? 256 : 1024);
    size_t steps = divide_up(rows, batch_size);
    /* Decay forgets a step after about 1 / (rate * decay) others, which should span some epochs. */
    double decay = fmin(most_decay, 1 / (rate * EPOCHS_REMEMBERED * (double)steps));
    begin_model(draft);
    write_dense_layers(draft);
    draft_line(draft, NULL,
               "optimizer: {type: AdamW, learning_rate: %g, weight_decay: %.2g, use_ema: true}",
               rate, decay);
    draft_line(draft, "at most", "fit: {batch_size: %zu, epochs: %zu}", batch_size,
               clamp(MOST_STEPS / steps, 20, 300));
    write_averaging_callbacks(draft, clamp(PATIENT_STEPS / steps, 3, 40));
}

/* One hidden layer is enough for a bag of tokens. Each step updates all of its wide kernel, so the
 * batches are large. */
static void write_bag_of_tokens(Draft *draft)
{
    enum { STEPS_AN_EPOCH = 50, PATIENT_STEPS = 200, MOST_STEPS = 1500 };
    size_t batch_size = choose_batch_size(draft->problem.rows, STEPS_AN_EPOCH, 32, 1024);
    size_t steps = divide_up(draft->problem.rows, batch_size);
    begin_model(draft);
    draft_line(draft, NULL, "    - {type: Dense, units: 128, activation: relu}");
    write_heads(draft, "Dropout, rate: 0.5");
    draft_line(draft, NULL,
               "optimizer: {type: AdamW, learning_rate: 0.004, weight_decay: 0.5, use_ema: true}");
    draft_line(draft, "at most", "fit: {batch_size: %zu, epochs: %zu}", batch_size,
               clamp(MOST_STEPS / steps, 10, 300));
    write_averaging_callbacks(draft, clamp(PATIENT_STEPS / steps, 2, 40));
}

/* Each stage halves the image, until a few positions are left. */
static void write_convolutions(Draft *draft)
{
    enum { FIRST_FILTERS = 16, MOST_FILTERS = 128, LAST_SIDE = 4 };
    const size_t *dims = draft->problem.shape.dims;
    size_t filters = FIRST_FILTERS * (dims[2] > 1 ? 2 : 1);
    for (size_t side = size_min(dims[0], dims[1]); side > LAST_SIDE; side /= 2) {
        draft_line(
            draft, NULL,
            "    - {type: Conv2D, filters: %zu, kernel_size: 3, padding: same, activation: relu}",
            filters);
        draft_line(draft, NULL, "    - MaxPooling2D");
        draft_line(draft, NULL, "    - {type: BatchNormalization, momentum: 0.9}");
        filters = size_min(2 * filters, MOST_FILTERS);
    }
}

/* One cycle of the rate, since a batch norm's statistics would not suit averaged weights. */
static void write_convolutional(Draft *draft)
{
    enum { STEPS_AN_EPOCH = 64, SAMPLES_SEEN = 150000, FEW_IMAGES = 20000, WARMUP_SHARE = 5 };
    size_t rows = draft->problem.rows;
    size_t batch_size = choose_batch_size(rows, STEPS_AN_EPOCH, 16, 64);
    size_t epochs = clamp(divide_up(SAMPLES_SEEN, rows), 3, 30);
    size_t steps = epochs * divide_up(rows, batch_size);
    begin_model(draft);
    /* A target that is a number may be a position, which a shift would make wrong. */
    if (rows < FEW_IMAGES && draft->problem.heads[0].kind != HEAD_NUMBERS) {
        draft_line(draft, "the images are few",
                   "    - {type: RandomTranslation, height_factor: 0.1, width_factor: 0.1}");
        draft_line(draft, "if a mirror image keeps its class",
                   "    # - {type: RandomFlip, mode: horizontal}");
    }
    write_convolutions(draft);
    draft_line(draft, NULL, "    - Flatten");
    draft_line(draft, NULL, "    - {type: Dense, units: 128, activation: relu}");
    write_heads(draft, "Dropout, rate: 0.2");
    draft_line(draft, NULL, "optimizer:");
    draft_line(draft, NULL, "  type: AdamW");
    draft_line(draft, NULL, "  weight_decay: 0.05");
    draft_line(draft, "the steps add up to all the epochs", "  learning_rate:");
    draft_line(draft, NULL, "    type: CosineDecay");
    draft_line(draft, NULL, "    initial_learning_rate: 0.0002");
    draft_line(draft, NULL, "    warmup_target: 0.004");
    draft_line(draft, NULL, "    warmup_steps: %zu", steps / WARMUP_SHARE);
    draft_line(draft, NULL, "    decay_steps: %zu", steps - steps / WARMUP_SHARE);
    draft_line(draft, NULL, "fit: {batch_size: %zu, epochs: %zu}", batch_size, epochs);
    draft_line(draft, NULL, "callbacks:");
    write_early_stopping(draft, size_max(epochs / 2, 2));
}

static void write_trunk(Draft *draft)
{
    const Problem *problem = &draft->problem;
    draft_line(draft, NULL, "\ninit_weights:");
    draft_line(draft, NULL, "  path: %s", draft_path_from_spec(draft, draft->request.weights));
    draft_line(draft, "the head is new", "  skip_mismatch: true");
    draft_line(draft, NULL, "\nmodel:");
    draft_line(draft, NULL, "  import: resnet");
    draft_line(draft, NULL, "  input_shape: %s", format_shape(problem->shape).text);
    draft_line(draft, "slower and better: trains the last stage too",
               "  # set: {layer4.trainable: true}");
    draft_line(draft, NULL, "  layers:");
    draft_line(draft, NULL, "    - ImageNetScaling");
    draft_line(draft, "frozen, so it runs once for each image",
               "    - {type: %s, name: '', trainable: false}", problem->trunk);
    draft_line(draft, NULL, "    - GlobalAveragePooling2D");
}

/* No image is shifted or flipped, since the trunk would then have to run in every epoch. */
static void write_fine_tuning(Draft *draft)
{
    enum { BATCH_SIZE = 32, STEPS = 400 };
    size_t steps_an_epoch = divide_up(draft->problem.rows, BATCH_SIZE);
    size_t epochs = clamp(divide_up(STEPS, steps_an_epoch), 3, 30);
    write_trunk(draft);
    write_heads(draft, "Dropout, rate: 0.2");
    draft_line(draft, NULL, "optimizer:");
    draft_line(draft, NULL, "  type: Adam");
    draft_line(draft, "the steps add up to all the epochs", "  learning_rate:");
    draft_line(draft, NULL, "    type: CosineDecay");
    draft_line(draft, NULL, "    initial_learning_rate: 0.003");
    draft_line(draft, NULL, "    decay_steps: %zu", epochs * steps_an_epoch);
    draft_line(draft, NULL, "fit: {batch_size: %d, epochs: %zu}", BATCH_SIZE, epochs);
    draft_line(draft, "a save takes longer than an epoch of the head", "logs: {save_every: 10}");
    draft_line(draft, NULL, "callbacks:");
    write_early_stopping(draft, size_max(epochs / 2, 2));
}

void recipe_write(Draft *draft)
{
    if (draft->problem.trunk)
        write_fine_tuning(draft);
    else if (draft->problem.input == INPUT_IMAGES)
        write_convolutional(draft);
    else if (draft->problem.input == INPUT_TEXT)
        write_bag_of_tokens(draft);
    else
        write_perceptron(draft);
}
