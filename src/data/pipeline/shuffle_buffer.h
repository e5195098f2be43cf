/* Reads sources side by side, and yields their records in the order of a pass. The window holds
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

typedef struct Window Window;

/* Once `*stop` is true, draws fail soon. Null on failure. */
Window *window_open(Source *const *sources, size_t source_count, const Order *order,
                    const atomic_bool *stop, Error *error);
void window_close(Window *window);

/* Exchanges *sample, which is used up or null, for the next one of this part of the pass, which
 * must have one left. Once it has failed, it always does. */
bool window_draw(Window *window, RawSample **sample, Error *error);
