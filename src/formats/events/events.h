/* One folder's TensorBoard event file. A folder has one writer at a time and one unit of steps.
 *
 * Events are buffered, and nothing passed in is kept. The first failure to write sticks, and
 * events_flush and events_close return it. */
#pragma once

#include "base/os/file.h"
#include "formats/events/diagram.h"

typedef struct Events Events;

/* Makes the folder if need be, and starts a file that sorts after all that are there. TensorBoard
 * forgets what earlier files hold from `first_step` on: 0 for a new run, and on resume the first
 * step that will be written again. */
Events *events_open(const char *folder, int64_t first_step, Error *error);

bool events_flush(Events *events, Error *error);

/* Flushes and frees. `events` may be null. */
bool events_close(Events *events, Error *error);

void events_scalar(Events *events, const char *tag, int64_t step, double value);

/* Values that are not finite are left out. */
void events_histogram(Events *events, const char *tag, int64_t step, const float *values,
                      size_t count);

void events_png(Events *events, const char *tag, int64_t step, size_t width, size_t height,
                Bytes png);

/* Shown as a block of code, whatever it holds. */
void events_code(Events *events, const char *tag, int64_t step, const char *text);

/* One box a node. A folder shows one graph, so there is no need to repeat it on resume. */
void events_graph(Events *events, Diagram diagram);

typedef struct NodeCost {
    const char *node; /* its name in the diagram; several costs of one node add up */
    double seconds;
    size_t bytes;
} NodeCost;

/* Time and memory to colour the folder's graph by. Each profile needs a tag of its own. */
void events_profile(Events *events, const char *tag, int64_t step, Diagram diagram,
                    const NodeCost *costs, size_t count);
