/* The distributions that weights start from. */
#pragma once

#include "graph/weight.h"

extern const Family initializer_family;

/* Whether the weight's initializer can make one of its shape. */
bool initializer_check(const Weight *weight, Error *error);

/* Fills a weight from its initializer. The result depends only on the seed and the weight's name,
 * or on the initializer's own seed if it has one. */
void weight_initialize(const Weight *weight, uint64_t seed);
