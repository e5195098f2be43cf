/* Losses and metrics of the difference between an output and its target. */
#include "ops/loss/score.h"

static float half_squares(const ScoreRow *row)
{
    float sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float difference = row->prediction[i] - row->target[i];
        sum += difference * difference;
        if (row->gradient)
            row->gradient[i] = difference;
    }
    return sum / 2;
}

static float squared_error(const ScoreRow *row)
{
    float share = 2 / (float)row->width, sum = half_squares(row);
    for (size_t i = 0; row->gradient && i < row->width; i++)
        row->gradient[i] *= share;
    return sum * share;
}

static float absolute_error(const ScoreRow *row)
{
    float share = 1 / (float)row->width, sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float difference = row->prediction[i] - row->target[i];
        sum += fabsf(difference);
        if (row->gradient)
            row->gradient[i] = difference == 0 ? 0 : copysignf(share, difference);
    }
    return sum * share;
}

typedef struct Huber {
    double delta;
} Huber;

static float huber(const ScoreRow *row)
{
    float delta = (float)((const Huber *)row->options)->delta;
    float share = 1 / (float)row->width, sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float difference = row->prediction[i] - row->target[i];
        float slope = fabsf(difference) > delta ? copysignf(delta, difference) : difference;
        sum += slope * (difference - slope / 2);
        if (row->gradient)
            row->gradient[i] = slope * share;
    }
    return sum * share;
}

#define SQUARED_ERROR                                     \
    {                                                     \
        "MeanSquaredError", "mean_squared_error mse MSE", \
            .help = "The mean of the squared errors."     \
    }
#define ABSOLUTE_ERROR                                      \
    {                                                       \
        "MeanAbsoluteError", "mean_absolute_error mae MAE", \
            .help = "The mean of the errors' sizes."        \
    }

const LossType loss_mean_squared_error = {SQUARED_ERROR, .measure = squared_error};
const LossType loss_mean_absolute_error = {ABSOLUTE_ERROR, .measure = absolute_error};

static const Field huber_fields[] = {
    {FIELD(Huber, delta, NUMBER), .fallback = "1", .range = ABOVE(0),
     .help = "the error beyond which the loss grows linearly"},
    {0},
};

const LossType loss_huber = {
    .component = {"Huber",
                  "huber huber_loss",
                  "Half the square of a small error, and linear beyond.",
                  {sizeof(Huber), .fields = huber_fields}},
    .measure = huber,
};

const LossType loss_l2 = {
    .component = {"l2_loss",
                  .help = "Half the sum of the squared errors of a whole batch, as tf.nn.l2_loss."},
    .summed = true,
    .measure = half_squares,
};

const MetricType metric_mean_squared_error = {SQUARED_ERROR, squared_error, .elementwise = true};
const MetricType metric_mean_absolute_error = {ABSOLUTE_ERROR, absolute_error, .elementwise = true};

const MetricType metric_root_mean_squared_error = {
    .component = {"RootMeanSquaredError", "root_mean_squared_error rmse",
                  .help = "The root of the mean squared error of all samples."},
    .measure = squared_error,
    .elementwise = true,
    .finish = sqrt,
};
