/* Reads sources side by side, and yields their records in the order of a pass. The buffer holds
 * samples as they are stored, so those that a resume skips are never decoded; and those that
 * another part takes it does not hold at all. */
#pragma once

#include <stdatomic.h>

#include "data/pipeline/order.h"
#include "data/sources/source.h"

/* One allocation, released with free(). */
typedef struct RawSample {
    size_t row;
    RawRecord records[]; /* one a source */
} RawSample;

typedef struct ShuffleBuffer ShuffleBuffer;

/* Returns the bytes that the buffer will take. If those would be more than `room`, it first sets
 * order->most_held: the samples then come in the same order, a part at a time, and the files are
 * read once for each part. */
size_t shuffle_buffer_fit(DataSource *const *sources, size_t source_count, SampleOrder *order,
                          size_t room);

/* Once `*stop` is true, draws fail soon. Null on failure. */
ShuffleBuffer *shuffle_buffer_open(DataSource *const *sources, size_t source_count,
                                   const SampleOrder *order, const atomic_bool *stop, Error *error);
void shuffle_buffer_close(ShuffleBuffer *buffer);

/* Exchanges *sample, which is used up or null, for the next one of this part of the pass, which
 * must have one left. Once it has failed, it always does. */
bool shuffle_buffer_draw(ShuffleBuffer *buffer, RawSample **sample, Error *error);
