/* The distributions that weights start from. */
#pragma once

#include "graph/weight.h"

extern const Family initializer_family;

/* Fills a weight from its initializer. The result depends only on the seed and the weight's name,
 * or on the initializer's own seed if it has one. */
void weight_initialize(const Weight *weight, uint64_t seed);
