/* A feed's labels, which are class names or class numbers, as samples. */
#pragma once

#include "data/sources/feed.h"

/* Whether each of its values is one label of a port that takes such. */
bool feed_has_labels(const PortFeed *feed);

/* Part of feed_prepare: decides whether the feed's classes apply to what its source holds. */
bool feed_prepare_labels(PortFeed *feed, Error *error);

/* Whether its values go through feed_convert_label. */
bool feed_reads_names(const PortFeed *feed);

/* The label in a value, under the name that it is a spelling of. */
Label feed_label(const PortFeed *feed, RawValue value, MemoryPool *scratch);

bool feed_convert_label(const PortFeed *feed, RawValue value, MemoryPool *scratch, float *out,
                        Error *error);
