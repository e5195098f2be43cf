/* Between a feed and the record of how the training data was read. */
#pragma once

#include "data/sources/source.h"

/* Gives a feed, whose source has a format, the options and classes of `trained` that it does not
 * set itself. `trained` may be null. With `keeps_values`, it takes over no change to its values. */
bool feed_inherit(PortFeed *feed, const PortDecoding *trained, bool keeps_values, Error *error);

/* The record of a feed whose source is open and scanned. It refers to the feed. */
PortDecoding feed_decoding(const PortFeed *feed);

/* Older checkpoints have a table's dialect only in their spec, whose training sources are `train`.
 * This adds to their record what the spec states. */
void inherit_stated_dialect(Decoding *decoding, const SplitSpec *train);

/* The inherited options that change a feed's values, as "scale: 0.5, transpose: true"; or "". */
const char *feed_inherited_changes(MemoryPool *pool, const PortFeed *feed);
