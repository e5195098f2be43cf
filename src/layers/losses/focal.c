/* Focal losses (Lin et al., 2017): cross-entropies in which what is predicted well counts less. */
#include "layers/losses/crossentropy.h"
#include "layers/losses/loss.h"

typedef struct FocalOptions {
    CrossentropyOptions entropy; /* first, so that the cross-entropies can read it */
    double gamma;
    List alpha; /* of double */
    bool apply_class_balancing;
} FocalOptions;

/* miss^gamma, and its derivative by `miss`. */
static Differential focus(const FocalOptions *options, float miss)
{
    float gamma = (float)options->gamma, value = powf(miss, gamma);
    return (Differential){.value = value, .slope = miss > 0 ? gamma * value / miss : 0};
}

static Differential sigmoid_of(float x)
{
    float p = sigmoid(x);
    return (Differential){.value = p, .slope = p * (1 - p)};
}

/* The model's own output, as a function of a unit's prediction. A softmax's slope leaves out the
 * part that goes through its `normalizer`. */
static Differential output_at(const ScoreRow *row, size_t unit, double normalizer)
{
    float x = row->prediction[unit];
    if (row->squash == SQUASH_SOFTMAX) {
        float share = (float)exp(x - normalizer);
        return (Differential){.value = share, .slope = share};
    }
    return row->squash == SQUASH_SIGMOID ? sigmoid_of(x) : (Differential){.value = x, .slope = 1};
}

/* As in Keras, only the cross-entropy looks behind an activation. The focus takes the output as it
 * is, and with from_logits its sigmoid. */
static float binary(const ScoreRow *row)
{
    const FocalOptions *options = row->options;
    const bool softmax = row->squash == SQUASH_SOFTMAX;
    float share = 1 / (float)row->width, alpha = (float)LIST_AT(options->alpha, double, 0);
    double normalizer = softmax ? row_softmax(row, NULL) : 0, sum = 0, through_normalizer = 0;
    for (size_t i = 0; i < row->width; i++) {
        float y = binary_target_at(row, i);
        Differential entropy = binary_entropy_at(row, i), output = output_at(row, i, normalizer);
        Differential p = options->entropy.from_logits ? sigmoid_of(output.value)
                                                      : (Differential){output.value, 1};
        Differential factor = focus(options, 1 - (y * p.value + (1 - y) * (1 - p.value)));
        float balance = options->apply_class_balancing ? y * alpha + (1 - y) * (1 - alpha) : 1;
        sum += balance * factor.value * entropy.value;
        if (!row->gradient)
            continue;
        float through_focus = factor.slope * (1 - 2 * y) * p.slope * output.slope * entropy.value;
        row->gradient[i] = share * balance * (through_focus + factor.value * entropy.slope);
        through_normalizer += share * balance * through_focus;
    }
    for (size_t i = 0; softmax && row->gradient && i < row->width; i++)
        row->gradient[i] -= (float)through_normalizer * output_at(row, i, normalizer).value;
    return (float)sum * share;
}

/* One class's term, by its share of the probability. A clipped share passes no gradient. */
static Differential class_term(const ScoreRow *row, size_t class, float share)
{
    const FocalOptions *options = row->options;
    float alpha = (float)LIST_AT(options->alpha, double, options->alpha.count > 1 ? class : 0);
    float weight = alpha * categorical_target_at(row, class), p = clip_probability(share);
    if (weight == 0)
        return (Differential){0};
    Differential factor = focus(options, 1 - p);
    float slope = factor.slope * logf(p) - factor.value / p;
    return (Differential){.value = -weight * factor.value * logf(p),
                          .slope = p == share ? weight * slope : 0};
}

/* The shares are the softmax of logits, or else the outputs over their sum. */
static float categorical(const ScoreRow *row)
{
    const float *x = row->prediction;
    bool logits = row->logits;
    double normalizer = logits ? row_softmax(row, NULL) : 0;
    for (size_t i = 0; !logits && i < row->width; i++)
        normalizer += x[i];

    double loss = 0, mean_slope = 0;
    for (size_t i = 0; i < row->width; i++) {
        float share = (float)(logits ? exp(x[i] - normalizer) : x[i] / normalizer);
        Differential term = class_term(row, i, share);
        loss += term.value;
        mean_slope += term.slope * share;
        if (row->gradient)
            row->gradient[i] = term.slope;
    }
    for (size_t i = 0; row->gradient && i < row->width; i++) {
        double gain = logits ? exp(x[i] - normalizer) : 1 / normalizer;
        row->gradient[i] = (float)((row->gradient[i] - mean_slope) * gain);
    }
    return (float)loss;
}

static bool check_alpha(const Component *loss, const Port *target, Error *error)
{
    size_t count = ((const FocalOptions *)loss->options)->alpha.count;
    bool for_each_class = target->kind == PORT_ONE_HOT && count == target->classes;
    if (count == 1 || for_each_class)
        return true;
    return fail_at(error, tree_place(loss->written, "alpha"), "alpha has %zu numbers; give one%s",
                   count, target->kind == PORT_ONE_HOT ? ", or one for each class" : "");
}

#define GAMMA_FIELD                                                                    \
    {                                                                                  \
        FIELD(FocalOptions, gamma, NUMBER),                                            \
            .fallback = "2", .range = AT_LEAST(0),                                     \
            .help = "each term is multiplied by its miss in probability to this power" \
    }

static const Field factor = {.kind = FIELD_NUMBER, .range = AT_LEAST(0)};

static const Field binary_fields[] = {
    {FIELD(FocalOptions, apply_class_balancing, BOOL), .fallback = "false",
     .help = "weigh yes by alpha, and no by 1 - alpha"},
    {FIELD(FocalOptions, alpha, LIST), .fallback = "0.25", .item = &factor,
     .help = "the weight of yes, with apply_class_balancing"},
    GAMMA_FIELD,
    CROSSENTROPY_FIELDS,
    {0},
};

const LossType loss_binary_focal_crossentropy = {
    .component = {.name = "BinaryFocalCrossentropy",
                  .aliases = "binary_focal_crossentropy",
                  .help = "Binary cross-entropy in which easy cases count less.",
                  .options = {.size = sizeof(FocalOptions), .fields = binary_fields}},
    .target = TARGET_BINARY,
    .expects = {.output = NEEDS_PROBABILITIES},
    .check = check_alpha,
    .measure = binary,
};

static const Field categorical_fields[] = {
    {FIELD(FocalOptions, alpha, LIST), .fallback = "0.25", .item = &factor,
     .help = "a factor on the loss, or one for each class"},
    GAMMA_FIELD,
    CROSSENTROPY_FIELDS,
    {0},
};

const LossType loss_categorical_focal_crossentropy = {
    .component = {.name = "CategoricalFocalCrossentropy",
                  .aliases = "categorical_focal_crossentropy",
                  .help = "Cross-entropy with one-hot targets, in which easy cases count less.",
                  .options = {.size = sizeof(FocalOptions), .fields = categorical_fields}},
    .target = TARGET_ONE_HOT,
    .expects = {.output = NEEDS_DISTRIBUTION},
    .check = check_alpha,
    .measure = categorical,
};
