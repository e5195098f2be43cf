/* How a PNG or a JPEG becomes the sample of a feed that has images. */
#pragma once

#include "data/sources/feed.h"
#include "formats/image/image.h"

/* Refuses options that do not fit the port, and sets `is_bytes`. */
bool feed_image_prepare(PortFeed *feed, Error *error);

/* `stored` is the image or its path. Writes its pixels to `out`, resized, and sets *changes to what
 * decoding did to them, as a set of ImageChange. */
bool feed_image_convert(const PortFeed *feed, Bytes stored, MemoryPool *scratch, void *out,
                        unsigned *changes, Error *error);

/* After a value was refused: appends where it came from, if the picture does not show it. */
void feed_image_explain(unsigned changes, Error *error);

/* The image that feed_image_convert begins with, before it is resized or checked. */
bool feed_image_decode(const PortFeed *feed, Bytes stored, MemoryPool *scratch, Image *image,
                       Error *error);
