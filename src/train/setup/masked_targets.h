/* The targets of an output that has a mask, without those at its padding. */
#pragma once

#include "data/data.h"
#include "runtime/network.h"

/* Calls `visit` with the target of each step that counts. Of the model it runs only what makes the
 * mask. No pass may be under way. */
bool visit_masked_targets(const Network *network, Dataset *data, size_t output,
                          TargetVisitor *visit, void *context, Error *error);
