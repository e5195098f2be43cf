/* For matmul_update. Clipping by norm needs the norm of G + 2 l2 W before the first tile of the
 * gradient G = X'D is used, and gets it without G:
 *
 *   |G + 2 l2 W|^2 = sum(XX' * DD') + 4 l2 <D, XW> + 4 l2^2 |W|^2
 *
 * where the Gram matrices XX' and DD' are only batch by batch, and XW is the forward product less
 * its bias. A ReLU fused into that product does no harm, since D is zero wherever it changed
 * anything. An L1 penalty has no such identity.
 *
 * The terms can cancel, as they do when the inputs have a large mean and D's columns sum to nearly
 * zero. A step in which they do computes G after all, for its norm alone.
 */
#pragma once

#include "graph/graph.h"

/* Rewrites a node of op_squared_norm in that way. `forward` is the matmul, and `dy` its D. */
void rewrite_norm_with_grams(Graph *graph, Node *norm, const Node *forward, Value *dy);
