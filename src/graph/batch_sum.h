/* The ops that building and differentiating a graph bring in by themselves. */
#pragma once

#include "graph/graph.h"

extern const Op op_add;        /* two batches of one shape */
extern const Op op_sum_shards; /* STORAGE_SHARDS to STORAGE_ONCE */
