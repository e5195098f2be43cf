/* Ops with a sum or a factor for each feature: the last axis of a batch. */
#pragma once

#include "graph/graph.h"

/* A batch, less `center` [features] if that is not null. */
typedef struct Term {
    Value *batch, *center;
} Term;

/* The sum or the mean, over all samples and positions, of a * b; or of a, if b has no batch. */
Value *emit_column_sum(Graph *graph, Split split, Term a, Term b);
Value *emit_column_mean(Graph *graph, Split split, Term a, Term b);

extern const Op op_column_sum; /* (a, its center, b, its center) */

/* How many rows such a mean is over. */
size_t column_length(const Task *task, const Value *batch);

/* The inputs of an op that runs affine_run; the last three and `center` are optional:
 *
 *   (x - center) * scale + shift + extra * extra_scale
 */
enum { AFFINE_X, AFFINE_CENTER, AFFINE_SCALE, AFFINE_SHIFT, AFFINE_EXTRA, AFFINE_EXTRA_SCALE };
void affine_run(const Task *task);

/* (x - center) * scale + shift, where only x has a gradient. */
Value *emit_affine(Graph *graph, Split split, Term x, Value *scale, Value *shift);

/* A STORAGE_ONCE output with one number a feature. */
Value *node_feature_output(Graph *graph, Node *node, size_t features);
