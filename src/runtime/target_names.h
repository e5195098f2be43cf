/* What a target's numbers are called, in predictions and in reports alike. */
#pragma once

#include "runtime/network.h"

/* The names of the target's columns, if it had so many and they had names; or else null. */
const char *const *target_column_names(const PortDecoding *entry, size_t count);

/* Of a target with a window and `size` numbers; or else null. "OT+3" is the column OT, three rows
 * after the last that the first input reads. */
const char *const *target_step_names(MemoryPool *pool, const Network *network, const Port *target,
                                     size_t size);
