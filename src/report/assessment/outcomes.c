#include "report/assessment/outcomes.h"

#include <string.h>

double mean_squared_error(const float *predicted, const float *actual, size_t width)
{
    double sum = 0;
    for (size_t i = 0; i < width; i++) {
        double residual = (double)actual[i] - predicted[i];
        sum += residual * residual;
    }
    return sum / (double)width;
}

double mean_label_surprise(const float *predicted, const float *actual, size_t width)
{
    double sum = 0;
    for (size_t i = 0; i < width; i++)
        sum += surprise(actual[i] != 0 ? predicted[i] : 1.0 - predicted[i]);
    return sum / (double)width;
}

size_t outcomes_find_worst(const Outcomes *outcomes, RowError *measure, WorstRow *worst,
                           size_t limit)
{
    size_t count = 0, width = outcomes->width;
    for (size_t row = 0; row < outcomes->rows; row++) {
        size_t first = row * width, rank = count;
        double error = measure(&outcomes->predicted[first], &outcomes->actual[first], width);
        while (rank && error > worst[rank - 1].error)
            rank--;
        if (rank == limit)
            continue;
        count = size_min(count + 1, limit);
        memmove(&worst[rank + 1], &worst[rank], (count - 1 - rank) * sizeof *worst);
        worst[rank] = (WorstRow){.row = row, .error = error};
    }
    return count;
}
