/* How much memory a store takes: whether its samples stream, and through what shuffle buffer.
 *
 * Free memory decides the first, and never the second: the buffer's size fixes the samples' order.
 */
#pragma once

#include "data/pipeline/store.h"

/* Once the rows are counted. Fails if the samples must be held, and do not fit. */
bool store_choose_to_stream(SampleStore *store, const DataRequest *request, Error *error);

/* In samples, for the store's pipeline. */
size_t store_buffer_size(const SampleStore *store);

/* What that would be if the spec had set `stream` as the store has it, and no buffer. */
size_t store_usual_buffer_size(const SampleStore *store);

/* Once the samples are loaded or checked. Accepts a null budget. */
void store_enter_in_budget(SampleStore *store, MemoryBudget *budget);
