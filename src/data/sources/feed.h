/* What one port of the model takes from a source, and how it becomes a sample that fits. */
#pragma once

#include "base/batch.h"
#include "features/decoding.h"
#include "formats/bytes.h"

typedef enum FeedContent {
    CONTENT_NUMBERS,
    CONTENT_CELLS,      /* an array of Bytes, one for each feature */
    CONTENT_LABEL,      /* a class name or one number */
    CONTENT_IMAGE,      /* a PNG or JPEG */
    CONTENT_IMAGE_PATH, /* the path of one, followed by a zero */
} FeedContent;

/* A feed's part of one record, as it is stored. */
typedef struct RawValue {
    Bytes bytes;
    Element element; /* of CONTENT_NUMBERS */
    double number;   /* what a CONTENT_LABEL spells, or NaN */
} RawValue;

typedef struct PortFeed {
    Port port;
    size_t column; /* of a batch */
    SourceSpec options;
    const PortDecoding *trained;   /* what it inherits from, or null */
    bool is_alone;                 /* the only input, or the only target */
    bool is_implied;               /* a target that is looked for in x, as no y was given */
    bool is_weight;                /* a split's sample_weight, in the guise of a target */
    const struct PortFeed *copied; /* of a target that is `y: x`: the input */
    struct DataSource *source;

    /* Set by the format, which also puts what it chose or sniffed in `options`. */
    SourceTraits traits;
    FeedContent content;
    Shape stored;  /* of CONTENT_NUMBERS and CONTENT_CELLS */
    bool is_bytes; /* the numbers are unsigned bytes */

    Dtype dtype; /* of the samples that it delivers */
    ClassSet classes;
    struct ImageLog *image_log; /* what decoding did to each row's image; may be null */
    uint64_t *image_stamps;     /* of each row, if its image is read again: see pipeline/watch.h */
} PortFeed;

/* Stands in for a shape that is to be taken from the data. It lets a table's column of paths be
 * images, and is no table's number of columns. */
#define FEED_OPEN_SHAPE SHAPE(1, 1, SIZE_MAX)

static inline bool feed_shape_is_open(const PortFeed *feed)
{
    return shape_last(feed->port.shape) == SIZE_MAX;
}

/* "input 'pixels'" or "output 'digit'" */
static inline ShortText feed_port_name(const PortFeed *feed)
{
    if (feed->is_weight)
        return short_printf("%s", feed->port.name);
    return short_printf("%s '%s'", feed->port.is_target ? "output" : "input", feed->port.name);
}

/* Whether a sample of the port stands for one class, so that a name can give it. */
static inline bool feed_takes_label(const PortFeed *feed)
{
    const Port *port = &feed->port;
    size_t size = shape_size(port->shape);
    if (port->kind == PORT_ONE_HOT)
        return size == shape_last(port->shape);
    return port->kind != PORT_VALUES && size == 1;
}

/* Whether a sample of the port says yes or no to each of several labels. */
static inline bool feed_takes_several_labels(const PortFeed *feed)
{
    const Port *port = &feed->port;
    return port->kind == PORT_BINARY && shape_size(port->shape) == shape_last(port->shape);
}

static inline size_t feed_sample_bytes(const PortFeed *feed)
{
    return size_mul(shape_size(feed->port.shape), dtype_size(feed->dtype));
}

static inline bool feed_has_images(const PortFeed *feed)
{
    return feed->content == CONTENT_IMAGE || feed->content == CONTENT_IMAGE_PATH;
}

static inline bool feed_changes_values(const PortFeed *feed)
{
    return source_spec_changes_values(&feed->options);
}

/* Once its source is open: refuses shapes and options that do not fit, and sets `dtype`. */
bool feed_prepare(PortFeed *feed, Error *error);

/* Whether its options leave the stored numbers as they are. */
bool feed_is_verbatim(const PortFeed *feed);

/* Writes the sample of the source's `row` to `out`, and checks it. Any thread may call it. */
bool feed_convert(const PortFeed *feed, RawValue value, size_t row, MemoryPool *scratch, void *out,
                  Error *error);

/* Whether the port accepts the sample's values. */
bool feed_check(const PortFeed *feed, const void *sample, Error *error);

/* The class of a sample whose port takes labels. */
uint32_t feed_class(const PortFeed *feed, const void *sample);
