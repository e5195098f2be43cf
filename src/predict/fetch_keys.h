/* A layer's key stands for all that its output depends on: the samples of the inputs behind it, the
 * options and weights of the layers on the way, and the code that computes them. Names and paths
 * are no part of it, so two models share the keys of the first layers that they have in common. */
#pragma once

#include "runtime/network.h"

/* Adds a batch's samples to `hashes`, one for each of the model's inputs, which start from zero. */
void fetch_keys_add_batch(uint64_t *hashes, const Model *model, const Batch *batch);

/* By Layer.index, given the hashes of every batch. */
uint64_t *fetch_keys_of_layers(MemoryPool *pool, const Network *network, const uint64_t *hashes);
