/* A feed's labels, which are class names or class numbers, as samples. */
#pragma once

#include "data/sources/feed.h"

/* Whether each of its values is one label, or several with a separator, of a port that takes such.
 */
bool feed_has_labels(const PortFeed *feed);

/* Part of feed_prepare: decides whether the feed's classes apply to what its source holds. */
bool feed_prepare_labels(PortFeed *feed, Error *error);

/* Whether its values go through feed_convert_label. */
bool feed_reads_names(const PortFeed *feed);

typedef struct Labels {
    Label *items;
    size_t count;
} Labels;

/* Those in a value, each under the name that it is a spelling of: one, or with `separator` any
 * number. */
Labels feed_labels(const PortFeed *feed, RawValue value, MemoryPool *scratch);

bool feed_convert_label(const PortFeed *feed, RawValue value, MemoryPool *scratch, float *out,
                        Error *error);
