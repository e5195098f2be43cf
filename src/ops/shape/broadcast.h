/* Repeating a sample along some axes, and its adjoint, summing over them. */
#pragma once

#include "graph/graph.h"

typedef struct RepeatLevel {
    size_t copies, length;
} RepeatLevel;

/* The large sample has the axes [copies 0][length 0][copies 1][length 1]..., and the small one the
 * lengths alone. */
typedef struct Repetition {
    size_t count;
    RepeatLevel levels[MAX_RANK];
} Repetition;

/* From small to large, and from large to small. Each result is multiplied by `scale`. */
Value *emit_repeat(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape);
Value *emit_reduce_sum(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape);

/* `shape` with axes of length 1 before it, up to `rank`. */
Shape shape_with_rank(Shape shape, size_t rank);

/* Stretches x's axes of length 1, and those that it lacks at the front, to `shape`. */
Value *emit_broadcast(Graph *graph, Value *x, Shape shape);

/* For fusions: the ops of emit_repeat and emit_reduce_sum, and their params. */
extern const Op op_repeat, op_reduce_sum;

typedef struct RepeatParams {
    Repetition repetition;
    float scale;
    bool sums; /* from large to small */
} RepeatParams;
