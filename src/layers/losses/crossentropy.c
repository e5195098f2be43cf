/* Cross-entropy over classes, with one-hot or numbered targets, and of yes or no. */
#include "layers/losses/crossentropy.h"

#include "layers/losses/loss.h"

#define CLIP 1e-7F

float clip_probability(float p)
{
    if (p < CLIP)
        return CLIP;
    return p > 1 - CLIP ? 1 - CLIP : p;
}

static float smoothing_of(const ScoreRow *row)
{
    return (float)((const CrossentropyOptions *)row->options)->label_smoothing;
}

float categorical_target_at(const ScoreRow *row, size_t unit)
{
    float smoothing = smoothing_of(row);
    return row_target_at(row, unit) * (1 - smoothing) + smoothing / (float)row->width;
}

float binary_target_at(const ScoreRow *row, size_t unit)
{
    float smoothing = smoothing_of(row);
    return row->target[unit] * (1 - smoothing) + smoothing / 2;
}

static float categorical(const ScoreRow *row)
{
    const float *p = row->prediction;
    double loss = 0;
    if (row->logits) {
        double normalizer = row_softmax(row, row->gradient);
        for (size_t i = 0; i < row->width; i++) {
            loss += categorical_target_at(row, i) * (normalizer - p[i]);
            if (row->gradient)
                row->gradient[i] -= categorical_target_at(row, i);
        }
        return (float)loss;
    }
    /* Keras divides by the sum, then clips; a clipped share passes no gradient. */
    double sum = 0, passed = 0;
    for (size_t i = 0; i < row->width; i++)
        sum += p[i];
    for (size_t i = 0; i < row->width; i++) {
        float share = p[i] / (float)sum;
        float y = clip_probability(share) == share ? categorical_target_at(row, i) : 0;
        loss -= categorical_target_at(row, i) * logf(clip_probability(share));
        passed += y;
        if (row->gradient)
            row->gradient[i] = y != 0 ? -y / p[i] : 0;
    }
    for (size_t i = 0; row->gradient && i < row->width; i++)
        row->gradient[i] += (float)(passed / sum);
    return (float)loss;
}

static float sparse(const ScoreRow *row)
{
    if (smoothing_of(row) > 0)
        return categorical(row);
    const float *p = row->prediction;
    size_t label = (size_t)*row->target;
    if (row->logits) {
        double loss = row_softmax(row, row->gradient) - p[label];
        if (row->gradient)
            row->gradient[label] -= 1;
        return (float)loss;
    }
    /* Keras takes the logarithms of the clipped values for logits. */
    double sum = 0;
    for (size_t i = 0; i < row->width; i++)
        sum += clip_probability(p[i]);
    for (size_t i = 0; row->gradient && i < row->width; i++) {
        float slope = 1 / (float)sum - (i == label ? 1 / p[i] : 0);
        row->gradient[i] = clip_probability(p[i]) == p[i] ? slope : 0;
    }
    return (float)log(sum / clip_probability(p[label]));
}

static const Field fields[] = {CROSSENTROPY_FIELDS, {0}};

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
    .measure = categorical,
};

Differential binary_entropy_at(const ScoreRow *row, size_t unit)
{
    float x = row->prediction[unit], y = binary_target_at(row, unit);
    if (row->logits) {
        float small = expf(-fabsf(x));
        return (Differential){.value = (x > 0 ? x : 0) - x * y + log1pf(small),
                              .slope = (x > 0 ? 1 : small) / (1 + small) - y};
    }
    float p = clip_probability(x), yes = p + CLIP, no = 1 - p + CLIP;
    return (Differential){.value = -(y * logf(yes) + (1 - y) * logf(no)),
                          .slope = p == x ? (1 - y) / no - y / yes : 0};
}

static float binary(const ScoreRow *row)
{
    float share = 1 / (float)row->width;
    double sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        Differential entropy = binary_entropy_at(row, i);
        sum += entropy.value;
        if (row->gradient)
            row->gradient[i] = entropy.slope * share;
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
