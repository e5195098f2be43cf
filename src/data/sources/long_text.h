/* One long text as a source: a `window` over a TextVectorization. A row is a token. Its value is
 * its number among the text's own different tokens, since the vocabulary is not known until the
 * rows have been split. A dataset turns those numbers into indices as it makes each batch. */
#pragma once

#include "data/pipeline/order.h"
#include "data/sources/source.h"
#include "features/text/token_counts.h"
#include "features/text/vocabulary.h"

extern const SourceFormat long_text_format;

static inline bool feed_reads_tokens(const PortFeed *feed)
{
    return feed->source->format == &long_text_format;
}

/* Whether a feed that has yet to get its source reads one long text. `input` is the first feed, and
 * `trained` may be null. */
bool long_text_is_meant(const PortFeed *feed, const PortFeed *input, const PortDecoding *trained);

/* In place of feed_bind_window and feed_bind_features. A target is the
 * next tokens, unless its window says otherwise. */
bool long_text_bind(PortFeed *feed, const PortFeed *input, Error *error);

/* Fills empty `counts` with the tokens of these rows. They refer to the source. */
void long_text_count(const DataSource *source, const RowSet *rows, TokenCounts *counts);

/* For each value that a row of the feed may have, its index. Null if the model's `port` has no
 * room for the vocabulary. Warns if that lacks most of the text. */
const float *long_text_indices(MemoryPool *pool, const PortFeed *feed, const Port *port,
                               const Vocabulary *vocabulary, Notices *notices, Error *error);
