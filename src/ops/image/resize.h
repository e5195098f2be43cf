/* Stretching images to another size, as tf.image.resize does without antialiasing. */
#pragma once

#include "graph/graph.h"

typedef enum Interpolation { INTERPOLATION_NEAREST, INTERPOLATION_BILINEAR } Interpolation;

typedef struct Resize {
    Span rows, columns; /* the part of the source that fills the result */
    Interpolation interpolation;
} Resize;

/* Shapes here are [height, width, channels]. */
Resize resize_whole(Shape from, Interpolation interpolation);

/* The largest centred part that has the proportions of `to`. */
Resize resize_centre(Shape from, Shape to, Interpolation interpolation);

/* The place in the source that is nearest to place `index` of the `count` which span `window`. */
size_t resize_nearest(Span window, size_t count, size_t index);

Value *emit_resize(Graph *graph, Value *x, Resize resize, Shape to);
