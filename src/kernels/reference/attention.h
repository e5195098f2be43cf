/* Attention, one query at a time. */
#pragma once

#include <math.h>

#include "kernels/reference/elementwise.h"
#include "kernels/reference/rows.h"

/* The weight that query i gives each key, before dropout. */
static void attention_weights(const AttentionHead *head, size_t i, float *weights)
{
    size_t keys = head->key.rows, key_dim = head->key.columns;
    for (size_t j = 0; j < keys; j++) {
        bool hidden = (head->query_mask && head->query_mask[i] == 0) ||
                      (head->key_mask && head->key_mask[j] == 0) || (head->causal && j > i);
        float product = dot(matrix_row(head->query, i), matrix_row(head->key, j), key_dim);
        weights[j] = product / sqrtf((float)key_dim) + (hidden ? ATTENTION_MASKED : 0);
    }
    softmax(weights, weights, keys);
}

static void drop_weights(const AttentionHead *head, size_t i, float *weights)
{
    if (head->dropout.threshold)
        dropout(weights, weights, head->key.rows, attention_dropout(head, i));
}

/* out = the sum over j of factors[j] times row j of x. */
static void mix_rows(float *out, const float *factors, Matrix x)
{
    for (size_t k = 0; k < x.columns; k++) {
        double sum = 0;
        for (size_t j = 0; j < x.rows; j++)
            sum += (double)factors[j] * matrix_row(x, j)[k];
        out[k] = (float)sum;
    }
}

/* Adds factors[j] times `row` to each row j of `out`. */
static void add_outer_product(Matrix out, const float *factors, const float *row, bool accumulate)
{
    for (size_t j = 0; j < out.rows; j++)
        for (size_t k = 0; k < out.columns; k++)
            matrix_row(out, j)[k] = factors[j] * row[k] + (accumulate ? matrix_row(out, j)[k] : 0);
}

static void attention(const AttentionHead *head, Matrix y)
{
    float *weights = head->scratch;
    for (size_t i = 0; i < y.rows; i++) {
        attention_weights(head, i, weights);
        drop_weights(head, i, weights);
        mix_rows(matrix_row(y, i), weights, head->value);
    }
}

static void attention_backward(const AttentionHead *head, const AttentionGradients *d)
{
    size_t keys = head->key.rows;
    float *weights = head->scratch, *d_scores = weights + keys;
    for (size_t i = 0; i < d->y.rows; i++) {
        const float *dy = matrix_row(d->y, i);
        attention_weights(head, i, weights);
        for (size_t j = 0; j < keys; j++)
            d_scores[j] = dot(dy, matrix_row(head->value, j), d->y.columns);
        drop_weights(head, i, d_scores);
        softmax_backward(d_scores, d_scores, weights, keys);
        for (size_t j = 0; j < keys; j++)
            d_scores[j] /= sqrtf((float)head->key.columns);
        mix_rows(matrix_row(d->query, i), d_scores, head->key);
        add_outer_product(d->key, d_scores, matrix_row(head->query, i), i > 0);
        drop_weights(head, i, weights);
        add_outer_product(d->value, weights, dy, i > 0);
    }
}
