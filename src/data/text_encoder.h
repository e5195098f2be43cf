/* Encodes an input that has texts among its features. Each text is cut into tokens once, and held
 * as their indices. A sample then costs as much as its tokens, however wide the vocabulary is. */
#pragma once

#include "data/pipeline/store.h"

typedef struct TextEncoder TextEncoder;

/* Reads the texts of `rows` from the feed's files. It is in `pool`, or null on failure. */
TextEncoder *text_encoder_new(MemoryPool *pool, const SampleStore *store, const PortFeed *feed,
                              const FeatureSet *set, const RowSet *rows, Notices *notices,
                              Error *error);

/* What it takes with room for so many rows, besides their samples. */
size_t text_encoder_bytes(const TextEncoder *encoder, size_t rows);

/* `column` has just been given so many rows of zeros. From now on it also lists its nonzeros. */
bool text_encoder_reserve(TextEncoder *encoder, Column *column, size_t rows, Error *error);

/* Replaces that column's samples with those of the store's `batch`. */
bool text_encoder_apply(TextEncoder *encoder, const Batch *batch, Error *error);
