/* The sums that a weight's L1 and L2 penalties are made of. */
#pragma once

#include "graph/graph.h"

enum { PENALTY_SQUARES, PENALTY_MAGNITUDES, PENALTY_SUM_COUNT };

/* Those elements, as STORAGE_SHARDS. A sum whose factor is 0 is left 0. They are made once for each
 * weight, however often they are asked for. */
Value *emit_penalty_sums(Graph *graph, Value *weight);
