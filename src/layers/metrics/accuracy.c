#include "layers/metrics/metric.h"

/* Keras tells the three kinds of accuracy apart by the shapes. */
static float accuracy(const ScoreRow *row)
{
    if (row->width == 1)
        return (float)(*row->prediction > 0.5F) == *row->target;
    return row_argmax(row->prediction, row->width) == row_class(row);
}

const MetricType metric_accuracy = {
    .component = {.name = "accuracy",
                  .aliases = "acc",
                  .help = "The share of right answers: binary for one unit, else by the largest."},
    .expects = {.targets = NEEDS_ONE_CLASS,
                .of_one_unit =
                    &(const Expectation){.output = NEEDS_HALF_AS_EVEN, .targets = NEEDS_YES_OR_NO}},
    .higher_is_better = true,
    .measure = accuracy,
};

const MetricType metric_sparse_categorical_accuracy = {
    .component = {.name = "SparseCategoricalAccuracy",
                  .aliases = "sparse_categorical_accuracy",
                  .help = "How often the largest output is the target's class number."},
    .expects = {.targets = NEEDS_CLASS_NUMBERS,
                .compares_units = true,
                .otherwise = "categorical_accuracy"},
    .higher_is_better = true,
    .measure = accuracy,
};

const MetricType metric_categorical_accuracy = {
    .component = {.name = "CategoricalAccuracy",
                  .aliases = "categorical_accuracy",
                  .help = "How often the largest output is the largest target."},
    .expects = {.targets = NEEDS_ONE_HOT,
                .compares_units = true,
                .otherwise = "sparse_categorical_accuracy"},
    .higher_is_better = true,
    .measure = accuracy,
};

typedef struct BinaryAccuracyOptions {
    double threshold;
} BinaryAccuracyOptions;

static const Field binary_fields[] = {
    {FIELD(BinaryAccuracyOptions, threshold, NUMBER), .fallback = "0.5",
     .help = "an output above this means 1"},
    {0},
};

static float binary_accuracy(const ScoreRow *row)
{
    float threshold = (float)((const BinaryAccuracyOptions *)row->options)->threshold;
    size_t right = 0;
    for (size_t i = 0; i < row->width; i++)
        right += (float)(row->prediction[i] > threshold) == row->target[i];
    return (float)right / (float)row->width;
}

const MetricType metric_binary_accuracy = {
    .component = {.name = "BinaryAccuracy",
                  .aliases = "binary_accuracy",
                  .help = "The share of units that are on their target's side of a threshold.",
                  .options = {.size = sizeof(BinaryAccuracyOptions), .fields = binary_fields}},
    .expects = {.output = NEEDS_HALF_AS_EVEN,
                .targets = NEEDS_YES_OR_NO,
                .thresholds = {"threshold"}},
    .higher_is_better = true,
    .measure = binary_accuracy,
    .elementwise = true,
};

typedef struct TopKOptions {
    long k;
} TopKOptions;

static const Field top_fields[] = {
    {FIELD(TopKOptions, k, INT), .fallback = "5", .range = AT_LEAST(1),
     .help = "how many guesses count"},
    {0},
};

/* Classes that tie for the last place are all in. */
static float top_k_accuracy(const ScoreRow *row)
{
    size_t label = row_class(row);
    if (label >= row->width || !isfinite(row->prediction[label]))
        return 0;
    long ahead = 0;
    for (size_t i = 0; i < row->width; i++)
        ahead += row->prediction[i] > row->prediction[label];
    return ahead < ((const TopKOptions *)row->options)->k;
}

const MetricType metric_sparse_top_k_categorical_accuracy = {
    .component = {.name = "SparseTopKCategoricalAccuracy",
                  .aliases = "sparse_top_k_categorical_accuracy",
                  .help = "How often the target's class number is among the k largest outputs.",
                  .options = {.size = sizeof(TopKOptions), .fields = top_fields}},
    .expects = {.targets = NEEDS_CLASS_NUMBERS,
                .compares_units = true,
                .guesses = "k",
                .otherwise = "TopKCategoricalAccuracy"},
    .higher_is_better = true,
    .measure = top_k_accuracy,
};

const MetricType metric_top_k_categorical_accuracy = {
    .component = {.name = "TopKCategoricalAccuracy",
                  .aliases = "top_k_categorical_accuracy",
                  .help = "How often the largest target is among the k largest outputs.",
                  .options = {.size = sizeof(TopKOptions), .fields = top_fields}},
    .expects = {.targets = NEEDS_ONE_HOT,
                .compares_units = true,
                .guesses = "k",
                .otherwise = "SparseTopKCategoricalAccuracy"},
    .higher_is_better = true,
    .measure = top_k_accuracy,
};
