/* Joining batches along one axis of their samples. */
#pragma once

#include "graph/graph.h"

/* The inputs' shapes differ only along `axis`, which counts from 0 and leaves out the batch. */
Value *emit_concatenate(Graph *graph, Values inputs, size_t axis);
