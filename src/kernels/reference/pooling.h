/* Pooling, and the sums of rows that its sparse gradients use. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

static void max_pool(const Pooling *p, float *y, uint32_t *winners, const float *x)
{
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out, best = SIZE_MAX;
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++) {
            for (size_t j = window_first(p->across, column); j < window_end(p->across, column);
                 j++) {
                size_t pixel = i * p->across.in + j;
                float value = x[pixel * p->channels + channel];
                if (best == SIZE_MAX || value > y[out] || isnan(value)) {
                    best = pixel;
                    y[out] = value;
                }
            }
        }
        if (winners)
            winners[out] = (uint32_t)best;
    }
}

static void max_unpool(const Pooling *p, float *dx, const uint32_t *winners, const float *dy)
{
    memset(dx, 0, p->down.in * p->across.in * p->channels * sizeof *dx);
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++)
        dx[winners[out] * p->channels + out % p->channels] += dy[out];
}

/* The weight of each pixel of one window in its result. */
static double pixel_weight(const Pooling *p, size_t row, size_t column, bool mean)
{
    size_t height = window_end(p->down, row) - window_first(p->down, row);
    size_t width = window_end(p->across, column) - window_first(p->across, column);
    return mean ? 1 / (double)(height * width) : 1;
}

static void sum_pool(const Pooling *p, float *y, const float *x, bool mean)
{
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out;
        double sum = 0;
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++)
            for (size_t j = window_first(p->across, column); j < window_end(p->across, column); j++)
                sum += x[(i * p->across.in + j) * p->channels + channel];
        y[out] = (float)(sum * pixel_weight(p, row, column, mean));
    }
}

static void sum_unpool(const Pooling *p, float *x, const float *y, bool mean)
{
    memset(x, 0, p->down.in * p->across.in * p->channels * sizeof *x);
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out;
        float part = (float)(y[out] * pixel_weight(p, row, column, mean));
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++)
            for (size_t j = window_first(p->across, column); j < window_end(p->across, column); j++)
                x[(i * p->across.in + j) * p->channels + channel] += part;
    }
}

static void add_scaled_rows(Matrix out, const float *base, size_t stride, const ScaledRow *terms,
                            size_t count)
{
    for (size_t i = 0; i < out.rows; i++) {
        for (size_t j = 0; j < out.columns; j++) {
            double sum = matrix_row(out, i)[j];
            for (const ScaledRow *term = terms; term < terms + count; term++)
                sum += (double)term->factor * base[term->offset + i * stride + j];
            matrix_row(out, i)[j] = (float)sum;
        }
    }
}
