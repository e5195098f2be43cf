/* The sums that a weight's L1 and L2 penalties are made of. */
#pragma once

#include "graph/graph.h"

enum { PENALTY_SQUARES, PENALTY_MAGNITUDES, PENALTY_SUM_COUNT };

/* Those elements, as STORAGE_SHARDS. A sum whose factor is 0 is left 0. They are made once for each
 * weight, however often they are asked for. */
Value *emit_penalty_sums(Graph *graph, Value *weight);

/* Gives a weight that no loss reaches a gradient of zeros, to which its update adds the penalty's.
 */
void emit_zero_gradient(Graph *graph, Value *weight);
