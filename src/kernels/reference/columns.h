/* Kernels with one factor or one sum for each column. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

static double centered_at(CenteredMatrix x, size_t i, size_t j)
{
    return (double)matrix_row(x.block, i)[j] - (x.center ? x.center[j] : 0);
}

static void affine(Matrix out, const Affine *f)
{
    for (size_t i = 0; i < out.rows; i++) {
        for (size_t j = 0; j < out.columns; j++) {
            double sum = centered_at(f->x, i, j) * f->scale[j] + (f->shift ? f->shift[j] : 0);
            if (f->extra.data)
                sum += matrix_row(f->extra, i)[j] * (f->extra_scale ? f->extra_scale[j] : 1.0);
            matrix_row(out, i)[j] = rectify(f->relu, (float)sum);
        }
    }
}

static void column_moments(const ColumnMoments *m)
{
    for (size_t j = 0; j < m->a.block.columns; j++) {
        double sum = 0, products = 0;
        for (size_t i = 0; i < m->a.block.rows; i++) {
            double a = centered_at(m->a, i, j);
            if (m->gate.data) {
                float at = matrix_row(m->gate, i)[j];
                a = at > 0 && at < rectifier_ceiling(m->relu) ? a : 0;
                matrix_row(m->gated, i)[j] = (float)a;
            }
            sum += a;
            products += a * centered_at(m->b, i, j);
        }
        m->sums[j] = (float)sum;
        m->products[j] = (float)products;
    }
}

static void column_sums(float *sums, CenteredMatrix a, CenteredMatrix b, float scale,
                        bool accumulate)
{
    for (size_t j = 0; j < a.block.columns; j++) {
        double sum = 0;
        for (size_t i = 0; i < a.block.rows; i++)
            sum += centered_at(a, i, j) * (b.block.data ? centered_at(b, i, j) : 1);
        sums[j] = (float)(sum * scale + (accumulate ? sums[j] : 0));
    }
}

static void column_maxima(float *maxima, Matrix x)
{
    for (size_t j = 0; j < x.columns; j++) {
        for (size_t i = 0; i < x.rows; i++) {
            float value = matrix_row(x, i)[j];
            if (i == 0 || value > maxima[j] || isnan(value))
                maxima[j] = value;
        }
    }
}

static void column_maxima_backward(Matrix dx, const float *dy, Matrix x, const float *maxima)
{
    for (size_t j = 0; j < x.columns; j++) {
        size_t ties = 0;
        for (size_t i = 0; i < x.rows; i++)
            ties += matrix_row(x, i)[j] == maxima[j];
        for (size_t i = 0; i < x.rows; i++)
            matrix_row(dx, i)[j] = matrix_row(x, i)[j] == maxima[j] ? dy[j] / (float)ties : 0;
    }
}
