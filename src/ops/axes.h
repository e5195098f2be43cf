/* What layers ask of their input's axes. Specs number them as Keras does: 0 is the batch, and -1
 * the last. Each function returns false with a spec error. */
#pragma once

#include "graph/layer.h"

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

/* Whether the first input is [height, width, channels]. */
bool layer_reads_images(const Layer *layer, Error *error);
