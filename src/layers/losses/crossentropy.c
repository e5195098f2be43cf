/* Cross-entropy over classes, with one-hot or numbered targets, and of yes or no. */
#include "layers/losses/loss.h"
#include "ops/elementwise/activation.h"

#define CLIP 1e-7F /* Keras keeps probabilities this far from 0 and 1 */

typedef struct CrossentropyOptions {
    bool from_logits;
    double label_smoothing;
} CrossentropyOptions;

static float clipped(float p)
{
    if (p < CLIP)
        return CLIP;
    return p > 1 - CLIP ? 1 - CLIP : p;
}

/* The target's share of class `i`, whether it is a class number or a row of shares. */
static float smoothed(const ScoreRow *row, bool numbered, size_t i)
{
    float smoothing = (float)((const CrossentropyOptions *)row->options)->label_smoothing;
    float share = numbered ? (float)(i == (size_t)*row->target) : row->target[i];
    return share * (1 - smoothing) + smoothing / (float)row->width;
}

static float over_all_classes(const ScoreRow *row, bool numbered)
{
    const float *p = row->prediction;
    double loss = 0;
    if (row->logits) {
        double normalizer = softmax_row(row->gradient, p, row->width);
        for (size_t i = 0; i < row->width; i++) {
            loss += smoothed(row, numbered, i) * (normalizer - p[i]);
            if (row->gradient)
                row->gradient[i] -= smoothed(row, numbered, i);
        }
        return (float)loss;
    }
    /* Keras divides by the sum, then clips; a clipped share passes no gradient. */
    double sum = 0, passed = 0;
    for (size_t i = 0; i < row->width; i++)
        sum += p[i];
    for (size_t i = 0; i < row->width; i++) {
        float share = p[i] / (float)sum;
        float y = clipped(share) == share ? smoothed(row, numbered, i) : 0;
        loss -= smoothed(row, numbered, i) * logf(clipped(share));
        passed += y;
        if (row->gradient)
            row->gradient[i] = y != 0 ? -y / p[i] : 0;
    }
    for (size_t i = 0; row->gradient && i < row->width; i++)
        row->gradient[i] += (float)(passed / sum);
    return (float)loss;
}

static float one_hot(const ScoreRow *row)
{
    return over_all_classes(row, false);
}

static float sparse(const ScoreRow *row)
{
    if (((const CrossentropyOptions *)row->options)->label_smoothing > 0)
        return over_all_classes(row, true);
    const float *p = row->prediction;
    size_t label = (size_t)*row->target;
    if (row->logits) {
        double loss = softmax_row(row->gradient, p, row->width) - p[label];
        if (row->gradient)
            row->gradient[label] -= 1;
        return (float)loss;
    }
    /* Keras takes the logarithms of the clipped values for logits. */
    double sum = 0;
    for (size_t i = 0; i < row->width; i++)
        sum += clipped(p[i]);
    for (size_t i = 0; row->gradient && i < row->width; i++) {
        float slope = 1 / (float)sum - (i == label ? 1 / p[i] : 0);
        row->gradient[i] = clipped(p[i]) == p[i] ? slope : 0;
    }
    return (float)log(sum / clipped(p[label]));
}

static const Field fields[] = {
    {FIELD(CrossentropyOptions, from_logits, BOOL), .fallback = "false",
     .help = "the output is logits, not probabilities"},
    {FIELD(CrossentropyOptions, label_smoothing, NUMBER), .fallback = "0", .range = BETWEEN(0, 1),
     .help = "the share of each target that is spread over all classes"},
    {0},
};

const LossType loss_sparse_categorical_crossentropy = {
    .component =
        {.name = "SparseCategoricalCrossentropy",
         .aliases = "sparse_categorical_crossentropy",
         .help = "Cross-entropy with class numbers as targets. Keras has label_smoothing only for "
                 "one-hot ones; here it gives the same result for both.",
         .options = {.size = sizeof(CrossentropyOptions), .fields = fields}},
    .target = TARGET_CLASS,
    .expects = {.output = NEEDS_DISTRIBUTION, .targets = NEEDS_CLASS_NUMBERS},
    .measure = sparse,
};

const LossType loss_categorical_crossentropy = {
    .component = {.name = "CategoricalCrossentropy",
                  .aliases = "categorical_crossentropy",
                  .help = "Cross-entropy with one-hot targets.",
                  .options = {.size = sizeof(CrossentropyOptions), .fields = fields}},
    .target = TARGET_ONE_HOT,
    .expects = {.output = NEEDS_DISTRIBUTION, .targets = NEEDS_ONE_HOT},
    .measure = one_hot,
};

static float binary(const ScoreRow *row)
{
    float smoothing = (float)((const CrossentropyOptions *)row->options)->label_smoothing;
    float share = 1 / (float)row->width;
    double sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float x = row->prediction[i], y = row->target[i] * (1 - smoothing) + smoothing / 2, slope;
        if (row->logits) {
            float small = expf(-fabsf(x));
            sum += (x > 0 ? x : 0) - x * y + log1pf(small);
            slope = (x > 0 ? 1 : small) / (1 + small) - y;
        } else {
            float yes = clipped(x) + CLIP, no = 1 - clipped(x) + CLIP;
            sum -= y * logf(yes) + (1 - y) * logf(no);
            slope = clipped(x) == x ? (1 - y) / no - y / yes : 0;
        }
        if (row->gradient)
            row->gradient[i] = slope * share;
    }
    return (float)sum * share;
}

const LossType loss_binary_crossentropy = {
    .component = {.name = "BinaryCrossentropy",
                  .aliases = "binary_crossentropy bce BCE",
                  .help = "Cross-entropy of each unit with a target between 0 and 1.",
                  .options = {.size = sizeof(CrossentropyOptions), .fields = fields}},
    .target = TARGET_BINARY,
    .expects = {.output = NEEDS_PROBABILITIES},
    .measure = binary,
};
