/* Matrix products. */
#pragma once

#include "kernels/kernels.h"

static void gemm(const Gemm *p)
{
    for (size_t i = 0; i < p->rows; i++) {
        for (size_t j = 0; j < p->columns; j++) {
            const float *a = p->a + gemm_axis_at(p->a_rows, i), *b = p->b + panel_at(p->b_panel, j);
            float *c = p->c + gemm_axis_at(p->c_rows, i) + panel_at(p->c_panel, j);
            double sum = (p->bias ? p->bias[j] : 0.0) + (p->accumulate ? *c : 0.0);
            for (size_t k = 0; k < p->depth; k++)
                sum += (double)a[gemm_axis_at(p->a_depth, k)] * b[k * p->b_stride];
            sum += p->addend ? p->addend[c - p->c] : 0;
            *c = rectify(p->relu, (float)sum);
            if (p->gate && !(p->gate[c - p->c] > 0))
                *c = 0;
        }
    }
}

static void gemm_batch(const Gemm *first, GemmBatch batch)
{
    for (size_t i = 0; i < batch.count; i++) {
        Gemm next = gemm_of_batch(first, batch, i);
        gemm(&next);
    }
}

static void bn_dense_gradient(const BnDenseGradient *u)
{
    for (size_t k = 0; k < u->rows; k++) {
        for (size_t j = 0; j < u->panels * PANEL; j++) {
            size_t at = k * PANEL + panel_at(u->h_panel, j);
            float w = u->w[k * PANEL + panel_at(u->w_panel, j)], h = u->h[at];
            u->g[at] = u->scale[k] * h + u->shift[k] * u->sums[j];
            u->moments[k] += w * h;
            u->totals[k] += w * u->sums[j];
        }
    }
}
