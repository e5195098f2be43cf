#include "ops/score.h"

/* Keras tells the three kinds of accuracy apart by the shapes. */
static float accuracy(const Row *row)
{
    if (row->width == 1)
        return (float)(*row->prediction > 0.5F) == *row->target;
    return row_argmax(row->prediction, row->width) == row_class(row);
}

const MetricType metric_accuracy = {
    .component = {"accuracy", "acc",
                  .help = "The share of right answers: binary for one unit, else by the largest."},
    .measure = accuracy,
};

const MetricType metric_sparse_categorical_accuracy = {
    .component = {"SparseCategoricalAccuracy", "sparse_categorical_accuracy",
                  .help = "How often the largest output is the target's class number."},
    .measure = accuracy,
};

const MetricType metric_categorical_accuracy = {
    .component = {"CategoricalAccuracy", "categorical_accuracy",
                  .help = "How often the largest output is the largest target."},
    .measure = accuracy,
};
