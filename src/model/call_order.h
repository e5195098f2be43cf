/* Private to model/. The calls of a shared batch norm move its averages one after another, and the
 * later call counts for more. So their order shows in the result, and cnet takes Keras's. */
#pragma once

#include "model/program.h"

/* The calls that write weights which other calls write too, in the order in which Keras makes them.
 * Those in blocks are left out: Keras runs a nested model as a whole, as lowering does anyway. */
Layers call_order_of_shared_state(MemoryPool *pool, const Model *model);
