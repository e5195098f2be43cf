/* Nadam's bias corrections, as tf.keras's fit() computes them. They differ from weight to weight.
 */
#pragma once

#include "model/update_order.h"

typedef struct Nadam {
    double beta_1, beta_2;
} Nadam;

/* Fills in order->updates with `plain`, corrected for each weight. `step` counts from 1. */
void nadam_correct(Nadam nadam, Update plain, size_t step, const UpdateOrder *order);
