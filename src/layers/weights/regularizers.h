/* Penalties on the size of a weight: l1 * sum(|w|) + l2 * sum(w * w). */
#pragma once

#include "spec/field.h"

/* The options of every member of the family. */
typedef struct Regularizer {
    double l1, l2;
} Regularizer;

extern const Family regularizer_family;
