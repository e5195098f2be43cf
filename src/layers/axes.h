/* What layers ask of their input's axes. Specs number them as Keras does: 0 is the batch, and -1
 * the last. A check that fails sets a spec error. */
#pragma once

#include "layers/layer.h"

/* An option `axis` that takes one axis or several. */
#define AXES_FIELD(Struct, text)                                                                \
    {                                                                                           \
        FIELD(Struct, axis, LIST), .fallback = "-1", .item = &(const Field){.kind = FIELD_INT}, \
                                   .help = (text)                                               \
    }

/* Finds `axis` among the dims of the first input's shape. */
bool layer_find_axis(const Layer *layer, long axis, size_t *index, Error *error);

/* The extents of `axes`, which must be the last few of the first input. */
bool layer_last_axes(const Layer *layer, List axes, Shape *extents, Error *error);

/* The last `count` extents of a shape. */
Shape shape_tail(Shape shape, size_t count);

/* Whether the first input is [height, width, channels]. */
bool layer_reads_images(const Layer *layer, Error *error);
