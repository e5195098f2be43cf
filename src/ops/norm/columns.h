/* Ops with a sum or a factor for each feature: the last axis of a batch. */
#pragma once

#include "graph/graph.h"

/* A batch, less `center` [features] if that is not null. */
typedef struct CenteredValue {
    Value *batch, *center;
} CenteredValue;

/* Over all samples and positions: the sum and the mean of x, the sum of a * b, and the mean of the
 * square of x - mean. */
Value *emit_column_sum(Graph *graph, Split split, Value *x);
Value *emit_column_mean(Graph *graph, Split split, Value *x);
Value *emit_column_dot(Graph *graph, Split split, Value *a, CenteredValue b);
Value *emit_column_variance(Graph *graph, Split split, Value *x, Value *mean);

/* The same over the positions that count, of which there are `count`: see ops/shape/mask.h. */
Value *emit_masked_column_mean(Graph *graph, Value *x, Value *mask, Value *count);
Value *emit_masked_column_variance(Graph *graph, CenteredValue x, Value *mask, Value *count);

/* The sum of (a - its center) * (b - its center). All but A are optional. */
enum { COLUMN_SUM_A, COLUMN_SUM_A_CENTER, COLUMN_SUM_B, COLUMN_SUM_B_CENTER };
extern const Op op_column_sum;

/* Adds a tile's sums to those so far by Kahan's method: `lost` is what rounding has taken from
 * each. Without it, the mean of many tiles with a large common part would drift. */
void add_compensated(float *sums, float *lost, const float *terms, size_t count);

/* (x - center) * scale + shift, where only x has a gradient. `shift` may be null. */
Value *emit_affine(Graph *graph, Split split, CenteredValue x, Value *scale, Value *shift);

/* For other ops that compute (x - center) * scale + shift + extra * extra_scale: their first
 * inputs, and their `run`. */
enum {
    AFFINE_X,
    AFFINE_CENTER,
    AFFINE_SCALE,
    AFFINE_SHIFT,
    AFFINE_EXTRA,
    AFFINE_EXTRA_SCALE,
    AFFINE_INPUT_COUNT,
};
#define AFFINE_INPUTS                                                       \
    [AFFINE_X] = REQUIRED(COLUMNS), [AFFINE_CENTER] = OPTIONAL(COLUMNS),    \
    [AFFINE_SCALE] = REQUIRED(COLUMNS), [AFFINE_SHIFT] = OPTIONAL(COLUMNS), \
    [AFFINE_EXTRA] = OPTIONAL(COLUMNS), [AFFINE_EXTRA_SCALE] = OPTIONAL(COLUMNS)
void affine_run(const Task *task);
extern const Op op_affine;
