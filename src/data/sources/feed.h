/* From what a format picked out of a record to a sample that fits the model. */
#pragma once

#include "data/sources/source.h"

/* "input 'pixels'" or "output 'digit'" */
ShortText format_port(const Port *port);

/* Whether a sample of the port stands for one class, so that a name can give it. */
bool port_takes_label(const Port *port);

/* Empty, or one of the ways in which tables say so. */
bool label_is_missing(Bytes label);

static inline size_t feed_sample_bytes(const Feed *feed)
{
    return size_mul(shape_size(feed->port.shape), dtype_size(feed->dtype));
}

static inline bool feed_has_images(const Feed *feed)
{
    return feed->content == CONTENT_IMAGE || feed->content == CONTENT_IMAGE_PATH;
}

/* Once its source is open: refuses shapes and options that do not fit, and sets `dtype`. */
bool feed_prepare(Feed *feed, Error *error);

/* Whether its options leave the stored numbers as they are. */
bool feed_is_verbatim(const Feed *feed);

/* Writes one sample to `out`, and checks it. Any thread may call it. */
bool feed_convert(const Feed *feed, Value value, MemoryPool *scratch, void *out, Error *error);

/* Whether the port accepts the sample's values. */
bool feed_check(const Feed *feed, const void *sample, Error *error);

/* The class of a sample whose port takes labels. */
uint32_t feed_class(const Feed *feed, const void *sample);
