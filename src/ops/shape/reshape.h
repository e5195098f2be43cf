/* The same elements in another shape. */
#pragma once

#include "graph/graph.h"

/* As in PyTorch, the result is a view of x where it can be, and a copy otherwise: flat samples may
 * be padded (see layout_sample), and then lie further apart than images of the same size. Like any
 * op but an activation, it forgets x's logits. */
Value *emit_reshape(Graph *graph, Value *x, Shape shape);

bool op_is_reshape(const Op *op);
