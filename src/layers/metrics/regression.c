/* Metrics of the difference between an output and its target. */
#include "layers/losses/regression.h"
#include "layers/metrics/metric.h"

const MetricType metric_mean_squared_error = {
    .component = MEAN_SQUARED_ERROR,
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = row_mean_squared_error,
    .elementwise = true,
};

const MetricType metric_mean_absolute_error = {
    .component = MEAN_ABSOLUTE_ERROR,
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = row_mean_absolute_error,
    .elementwise = true,
};

const MetricType metric_mean_absolute_percentage_error = {
    .component = MEAN_ABSOLUTE_PERCENTAGE_ERROR,
    .expects = {.output = NEEDS_TARGET_UNITS, .targets = NEEDS_NO_ZEROS},
    .measure = row_mean_absolute_percentage_error,
    .elementwise = true,
};

const MetricType metric_root_mean_squared_error = {
    .component = {.name = "RootMeanSquaredError",
                  .aliases = "root_mean_squared_error rmse",
                  .help = "The root of the mean squared error of all samples."},
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = row_mean_squared_error,
    .elementwise = true,
    .finish = sqrt,
};
