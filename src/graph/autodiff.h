/* Reverse-mode differentiation. It asks each op for its gradient, and adds up what they give. */
#pragma once

#include "graph/graph.h"

/* Carries the gradients that the losses have seeded back to every value that wants one. */
void graph_differentiate(Graph *graph);

/* Adds `gradient` to that of `value`, if it wants one. `value` may be null. So a value, or a
 * weight, that is used several times gets the sum over its uses. */
void graph_add_gradient(Graph *graph, Value *value, Value *gradient);

/* For an op's `backward`: a node of `op`, split as `forward` is, whose one output is the gradient
 * of forward's OP_INPUT. It has forward's params. */
Node *emit_input_gradient(Graph *graph, const Node *forward, const Op *op, Values inputs);

/* The sum, element by element, of two batches of one shape. */
Value *emit_add(Graph *graph, Value *a, Value *b);

/* For fusions: the op of emit_add. */
extern const Op op_add;
