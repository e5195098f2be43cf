/* Repeating a sample along some axes, and its adjoint, summing over them. */
#pragma once

#include "graph/graph.h"

/* The large sample has the axes [copies 0][length 0][copies 1][length 1]..., and the small one the
 * lengths alone. */
typedef struct Repetition {
    size_t count;
    struct {
        size_t copies, length;
    } levels[MAX_RANK];
} Repetition;

/* From small to large, and from large to small; each result is multiplied by `scale`. */
Value *emit_repeat(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape);
Value *emit_collapse(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape);

/* `shape` with axes of length 1 before it, up to `rank`. */
Shape shape_raised(Shape shape, size_t rank);

/* Stretches x's axes of length 1, and those that it lacks at the front, to `shape`. */
Value *emit_broadcast(Graph *graph, Value *x, Shape shape);

/* The product, element by element, of two batches of one shape. */
Value *emit_multiply(Graph *graph, Value *a, Value *b);
