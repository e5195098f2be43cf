/* Zeroing a random share of the elements, and scaling up the rest. */
#pragma once

#include "ops/layer_rng.h"

typedef struct Dropout {
    double rate; /* in [0, 1) */
    LayerRng rng;
} Dropout;

Value *emit_dropout(Graph *graph, Dropout dropout, Value *x);

/* The factors themselves, 0 or 1 / (1 - rate), for a sample of `shape`. */
Value *emit_dropout_mask(Graph *graph, Dropout dropout, Shape shape);

/* For an op that drops elements itself: the kernels' form of the rate, still without a key. */
DropoutMask dropout_mask(const Dropout *dropout);
