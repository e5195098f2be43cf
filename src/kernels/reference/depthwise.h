/* A depthwise convolution, one output at a time. */
#pragma once

#include "kernels/kernels.h"

static double sum_taps(const Depthwise *p, const float *x, const float *w)
{
    double sum = 0;
    for (ptrdiff_t i = 0; i < p->down.taps; i++)
        for (ptrdiff_t j = 0; j < p->across.taps; j++)
            sum += (double)x[i * p->down.x_tap + j * p->across.x_tap] *
                   w[i * p->down.w_tap + j * p->across.w_tap];
    return sum;
}

static void depthwise(const Depthwise *p)
{
    for (ptrdiff_t a = 0; a < p->down.places; a++) {
        for (ptrdiff_t b = 0; b < p->across.places; b++) {
            const float *x = p->x + a * p->down.x_place + b * p->across.x_place;
            float *y = p->y + a * p->down.y_place + b * p->across.y_place;
            for (size_t c = 0; c < p->channels; c++) {
                double sum = sum_taps(p, x + c, p->w + c);
                sum += p->bias ? p->bias[c] : 0;
                sum += p->accumulate ? y[c] : 0;
                y[c] = rectify(p->relu, (float)sum);
            }
        }
    }
}
