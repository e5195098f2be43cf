/* From a batch of the store, which has single rows and one value for each feature, to one that fits
 * the model. */
#pragma once

#include "data/pipeline/store.h"

typedef struct BatchEncoder BatchEncoder;

/* Sets `*encoder`, which is in `pool`, or null if the store has no features or windows. It goes by
 * the request's record, refuses features that do not fit their input, and surveys those of a later
 * file. Its batches may hold only the given `rows`. */
bool batch_encoder_new(MemoryPool *pool, const SampleStore *store, const RowSet *rows,
                       const DataRequest *request, BatchEncoder **encoder, Error *error);

/* The next three accept null. */
size_t batch_encoder_bytes(const BatchEncoder *encoder, size_t rows);

/* Makes room for batches of so many rows. */
bool batch_encoder_reserve(BatchEncoder *encoder, size_t rows, Error *error);

/* The batch is then valid until the next call. */
bool batch_encoder_apply(BatchEncoder *encoder, Batch *batch, Error *error);
