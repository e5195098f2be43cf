/* Losses of the difference between an output and its target. */
#include "layers/losses/regression.h"

#include "graph/task.h"
#include "layers/losses/loss.h"

static float half_squares(const ScoreRow *row)
{
    double sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float difference = row->prediction[i] - row->target[i];
        sum += difference * difference;
        if (row->gradient)
            row->gradient[i] = difference;
    }
    return (float)sum / 2;
}

/* The same in vectors, which repay their calls if the row is wide. */
static float wide_mean_squared_error(const ScoreRow *row)
{
    const Kernels *kernels = row->kernels;
    Matrix gradient = matrix_dense(row->gradient, 1, row->width);
    kernels->rescale(gradient, matrix_dense((float *)row->target, 1, row->width), -1, 0);
    kernels->add(gradient, gradient, matrix_dense((float *)row->prediction, 1, row->width));
    float squares = kernels->dot(gradient.data, gradient.data, row->width);
    kernels->rescale(gradient, gradient, 2 / (float)row->width, 0);
    return squares / (float)row->width;
}

float row_mean_squared_error(const ScoreRow *row)
{
    if (row->gradient && row->width >= 2 * PANEL)
        return wide_mean_squared_error(row);
    float share = 2 / (float)row->width, sum = half_squares(row);
    for (size_t i = 0; row->gradient && i < row->width; i++)
        row->gradient[i] *= share;
    return sum * share;
}

float row_mean_absolute_error(const ScoreRow *row)
{
    float share = 1 / (float)row->width;
    double sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float difference = row->prediction[i] - row->target[i];
        sum += fabsf(difference);
        if (row->gradient)
            row->gradient[i] = difference == 0 ? 0 : copysignf(share, difference);
    }
    return (float)sum * share;
}

#define LEAST_DIVISOR 1e-7F /* Keras's epsilon */

float row_mean_absolute_percentage_error(const ScoreRow *row)
{
    double sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float share = 100 / (float)row->width / fmaxf(fabsf(row->target[i]), LEAST_DIVISOR);
        float difference = row->prediction[i] - row->target[i];
        sum += fabsf(difference) * share;
        if (row->gradient)
            row->gradient[i] = difference == 0 ? 0 : copysignf(share, difference);
    }
    return (float)sum;
}

typedef struct HuberOptions {
    double delta;
} HuberOptions;

static float huber(const ScoreRow *row)
{
    float delta = (float)((const HuberOptions *)row->options)->delta;
    float share = 1 / (float)row->width;
    double sum = 0;
    for (size_t i = 0; i < row->width; i++) {
        float difference = row->prediction[i] - row->target[i];
        float slope = fabsf(difference) > delta ? copysignf(delta, difference) : difference;
        sum += slope * (difference - slope / 2);
        if (row->gradient)
            row->gradient[i] = slope * share;
    }
    return (float)sum * share;
}

const LossType loss_mean_squared_error = {
    .component = MEAN_SQUARED_ERROR,
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = row_mean_squared_error,
};

const LossType loss_mean_absolute_error = {
    .component = MEAN_ABSOLUTE_ERROR,
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = row_mean_absolute_error,
};

const LossType loss_mean_absolute_percentage_error = {
    .component = MEAN_ABSOLUTE_PERCENTAGE_ERROR,
    .expects = {.output = NEEDS_TARGET_UNITS, .targets = NEEDS_NO_ZEROS},
    .measure = row_mean_absolute_percentage_error,
};

static const Field huber_fields[] = {
    {FIELD(HuberOptions, delta, NUMBER), .fallback = "1", .range = ABOVE(0),
     .help = "the error beyond which the loss grows linearly"},
    {0},
};

const LossType loss_huber = {
    .component = {.name = "Huber",
                  .aliases = "huber huber_loss",
                  .help = "Half the square of a small error, and linear beyond.",
                  .options = {.size = sizeof(HuberOptions), .fields = huber_fields}},
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = huber,
};

const LossType loss_l2 = {
    .component = {.name = "l2_loss",
                  .help = "Half the sum of the squared errors of a whole batch, as tf.nn.l2_loss."},
    .summed = true,
    .expects = {.output = NEEDS_TARGET_UNITS},
    .measure = half_squares,
};
