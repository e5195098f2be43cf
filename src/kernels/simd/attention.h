/* Attention, a tile of queries at a time. Only that tile's weights exist, and only up to the last
 * key that one of its queries sees. The backward pass computes them again, so memory grows with
 * the number of keys and never with queries times keys. */
#pragma once

#include <string.h>

#include "kernels/simd/rows.h"

/* The set's own, which it defines after this file. */
static void gemm(const Gemm *p);

/* One head at work. Its matrices are in the scratch, with rows of whole panels. */
typedef struct HeadState {
    const AttentionHead *head;
    float *spare;
    float scale;      /* 1 / sqrt(key_dim) */
    size_t first_key; /* the first that is not masked, or SIZE_MAX */
    size_t key_end;   /* one past the last */
    bool has_gaps;    /* some key before key_end is masked */
    Matrix keys_t;    /* transposed, and scaled */
    Matrix weights;   /* [a tile of queries, keys] */
} HeadState;

static Matrix take_scratch(HeadState *state, size_t rows, size_t columns)
{
    Matrix taken = {.data = state->spare,
                    .rows = rows,
                    .columns = columns,
                    .stride = attention_stride(columns)};
    state->spare = matrix_row(taken, rows);
    return taken;
}

/* Between the rows of a head lie those of the other heads, so a copy uses the cache better. */
static Matrix scaled_copy(HeadState *state, Matrix x, float scale)
{
    Matrix copy = take_scratch(state, x.rows, x.columns);
    rescale(copy, x, scale, 0);
    return copy;
}

static Matrix transposed_copy(HeadState *state, Matrix x)
{
    Matrix copy = take_scratch(state, x.columns, x.rows);
    transpose(copy, x);
    return copy;
}

static Matrix take_zeros(HeadState *state, size_t rows, size_t columns)
{
    Matrix zeros = take_scratch(state, rows, columns);
    memset(zeros.data, 0, rows * zeros.stride * sizeof *zeros.data);
    return zeros;
}

static HeadState start_head(const AttentionHead *head)
{
    HeadState state = {.head = head,
                       .spare = head->scratch,
                       .scale = 1 / sqrtf((float)head->key.columns),
                       .first_key = SIZE_MAX};
    size_t unmasked = 0;
    for (size_t j = 0; j < head->key.rows; j++) {
        if (head->key_mask && head->key_mask[j] == 0)
            continue;
        state.first_key = size_min(state.first_key, j);
        state.key_end = j + 1;
        unmasked++;
    }
    state.has_gaps = unmasked < state.key_end;
    state.keys_t = transposed_copy(&state, head->key);
    rescale(state.keys_t, state.keys_t, state.scale, 0);
    state.weights = take_scratch(&state, ATTENTION_TILE, head->key.rows);
    return state;
}

/* Whether the masks leave a query no key at all. */
static bool is_blind(const HeadState *state, size_t query)
{
    const AttentionHead *head = state->head;
    if (head->query_mask && head->query_mask[query] == 0)
        return true;
    return state->first_key > (head->causal ? query : head->key.rows);
}

/* One past the last key to which a query gives any weight. */
static size_t keys_reached(const HeadState *state, size_t query)
{
    if (is_blind(state, query))
        return state->head->key.rows;
    return state->head->causal ? size_min(query + 1, state->key_end) : state->key_end;
}

/* c = a b, over a's columns. `b` is in the scratch. */
static void multiply_into(Matrix c, Matrix a, Matrix b)
{
    gemm(&(Gemm){.rows = c.rows,
                 .columns = c.columns,
                 .depth = a.columns,
                 .a = a.data,
                 .a_rows = {.stride = a.stride},
                 .a_depth = {.stride = 1},
                 .b = b.data,
                 .b_stride = b.stride,
                 .b_panel = PANEL,
                 .b_padded = true,
                 .c = c.data,
                 .c_rows = {.stride = c.stride},
                 .c_panel = PANEL});
}

/* Adds a' b to the first a.columns rows of c. */
static void add_transposed_product(Matrix c, Matrix a, Matrix b)
{
    gemm(&(Gemm){.rows = a.columns,
                 .columns = c.columns,
                 .depth = a.rows,
                 .a = a.data,
                 .a_rows = {.stride = 1},
                 .a_depth = {.stride = a.stride},
                 .b = b.data,
                 .b_stride = b.stride,
                 .b_panel = PANEL,
                 .c = c.data,
                 .c_rows = {.stride = c.stride},
                 .c_panel = PANEL,
                 .accumulate = true});
}

/* The rows of `x` that belong to the tile which begins with query `first`. */
static Matrix tile_of(Matrix x, size_t first)
{
    x.data = matrix_row(x, first);
    x.rows = size_min(ATTENTION_TILE, x.rows - first);
    return x;
}

/* Lowers the scores that `mask` hides, or all of them if it is null. */
static void hide_scores(float *scores, const float *mask, size_t count)
{
    for (size_t j = 0; j < count; j += LANES) {
        Vec hidden = 1 - (mask ? vec_get(mask + j, count - j) : vec_zero());
        vec_store(scores + j, vec_load(scores + j) + hidden * ATTENTION_MASKED);
    }
}

/* Masks the scores that a query reaches, and fills their last vector with -infinity. Returns their
 * number, rounded up to whole vectors. */
static size_t mask_scores(const HeadState *state, size_t query, float *scores)
{
    size_t reached = keys_reached(state, query), last = (reached - 1) / LANES * LANES;
    if (is_blind(state, query))
        hide_scores(scores, NULL, reached);
    else if (state->has_gaps)
        hide_scores(scores, state->head->key_mask, reached);
    vec_store(scores + last, vec_get_or(scores + last, reached - last, -INFINITY));
    return last + LANES;
}

/* Makes whole vectors of scores the terms of their softmax, and returns the sum. */
static float exponentiate(float *scores, size_t count, float max)
{
    Vec sum = vec_zero();
    for (size_t j = 0; j < count; j += LANES) {
        Vec term = softmax_term(vec_load(scores + j) - max);
        vec_store(scores + j, term);
        sum += term;
    }
    return vec_sum(sum);
}

/* A tile's weights before dropout, cut to the keys that it reaches. */
static Matrix weigh_tile(const HeadState *state, size_t first)
{
    Matrix queries = tile_of(state->head->query, first), weights = state->weights;
    weights.rows = queries.rows;
    weights.columns = 0;
    for (size_t i = 0; i < weights.rows; i++)
        weights.columns = size_max(weights.columns, keys_reached(state, first + i));
    multiply_into(weights, queries, state->keys_t);

    /* A pass for each step, so that the processor can overlap the work of short rows. */
    size_t width = round_up(weights.columns, LANES), whole[ATTENTION_TILE];
    float max[ATTENTION_TILE], sum[ATTENTION_TILE];
    for (size_t i = 0; i < weights.rows; i++) {
        whole[i] = mask_scores(state, first + i, matrix_row(weights, i));
        max[i] = row_max(matrix_row(weights, i), whole[i]);
    }
    for (size_t i = 0; i < weights.rows; i++)
        sum[i] = exponentiate(matrix_row(weights, i), whole[i], max[i]);
    for (size_t i = 0; i < weights.rows; i++) {
        float *row = matrix_row(weights, i), share = 1 / sum[i];
        for (size_t j = 0; j < width; j += LANES)
            vec_store(row + j, j < whole[i] ? vec_load(row + j) * share : vec_zero());
    }
    return weights;
}

/* Applies the tile's dropout to `x`. Returns `out`, or `x` itself if there is no dropout. */
static Matrix drop_tile(const AttentionHead *head, size_t first, Matrix out, Matrix x)
{
    if (!head->dropout.threshold)
        return x;
    for (size_t i = 0; i < x.rows; i++)
        dropout(matrix_row(out, i), matrix_row(x, i), x.columns,
                attention_dropout(head, first + i));
    return out;
}

static void attention(const AttentionHead *head, Matrix y)
{
    HeadState state = start_head(head);
    Matrix values = scaled_copy(&state, head->value, 1);
    for (size_t first = 0; first < y.rows; first += ATTENTION_TILE) {
        Matrix weights = weigh_tile(&state, first);
        multiply_into(tile_of(y, first), drop_tile(head, first, weights, weights), values);
    }
}

/* With P the weights: dV = P' dY, dP = dY V', dS is the softmax's gradient, dQ = dS K and
 * dK = dS' Q, the last two scaled as the scores were. */
static void attention_backward(const AttentionHead *head, const AttentionGradients *d)
{
    HeadState state = start_head(head);
    Matrix keys = scaled_copy(&state, head->key, state.scale);
    Matrix values_t = transposed_copy(&state, head->value);
    Matrix d_keys = take_zeros(&state, d->key.rows, d->key.columns);
    Matrix d_values = take_zeros(&state, d->value.rows, d->value.columns);
    Matrix d_scores = take_scratch(&state, ATTENTION_TILE, head->key.rows);
    for (size_t first = 0; first < d->y.rows; first += ATTENTION_TILE) {
        Matrix weights = weigh_tile(&state, first), dy = tile_of(d->y, first);
        d_scores.rows = weights.rows;
        d_scores.columns = weights.columns;
        add_transposed_product(d_values, drop_tile(head, first, d_scores, weights), dy);

        multiply_into(d_scores, dy, values_t);
        drop_tile(head, first, d_scores, d_scores);
        for (size_t i = 0; i < weights.rows; i++) {
            float *row = matrix_row(d_scores, i);
            softmax_backward(row, row, matrix_row(weights, i), weights.columns);
        }
        multiply_into(tile_of(d->query, first), d_scores, keys);
        add_transposed_product(d_keys, d_scores, tile_of(head->query, first));
    }
    rescale(d->key, d_keys, state.scale, 0);
    rescale(d->value, d_values, 1, 0);
}
