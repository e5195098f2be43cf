/* The losses that are metrics as well. */
#pragma once

#include "ops/loss/score.h"

/* clang-format off */
#define MEAN_SQUARED_ERROR \
    {.name = "MeanSquaredError", .aliases = "mean_squared_error mse MSE", \
     .help = "The mean of the squared errors."}
#define MEAN_ABSOLUTE_ERROR \
    {.name = "MeanAbsoluteError", .aliases = "mean_absolute_error mae MAE", \
     .help = "The mean of the errors' sizes."}
#define MEAN_ABSOLUTE_PERCENTAGE_ERROR \
    {.name = "MeanAbsolutePercentageError", .aliases = "mean_absolute_percentage_error mape MAPE", \
     .help = "The mean of the errors' sizes, in percent of their targets'."}
/* clang-format on */

float row_mean_squared_error(const ScoreRow *row);
float row_mean_absolute_error(const ScoreRow *row);
float row_mean_absolute_percentage_error(const ScoreRow *row);
