/* Pictures of tensors. Each function returns an empty picture for a shape that it cannot show, and
 * shows only as much as fits a screen. */
#pragma once

#include "base/shape.h"
#include "report/pictures/picture.h"

/* What samples of this shape are shown as: an image [height, width, channels], a sequence
 * [steps, channels], or nothing, of rank 0. A flat square of at least 8 by 8 is an image, and so is
 * a matrix unless it is long and narrow. */
Shape gallery_shown_shape(Shape sample);

/* What black and white stand for: 0 to 1 or 0 to 255 if the finite values suggest it, or else the
 * least and the greatest. */
ValueRange gallery_range(const float *values, size_t count);

/* One sample, enlarged or thinned by a whole factor to at most `side` pixels each way. Three or
 * four channels are shown as colour, and any other number by the first. A sequence is drawn as
 * traces.h says, and `range` plays no part. */
Picture gallery_sample(MemoryPool *pool, const float *values, Shape sample, ValueRange range,
                       size_t side);

enum { GALLERY_MAX_SAMPLES = 64 };

/* A grid of the first of `count` samples that lie one after another. */
Picture gallery_samples(MemoryPool *pool, const float *values, size_t count, Shape sample);

/* A grid of a kernel in Keras's layout: blue below zero, red above. [height, width, in, out] gives
 * a tile a filter, in colour if `in` is 3 and else a tile for each input too. [steps, in, out]
 * gives a tile a filter, with a row for each step. [in, out] gives a
 * tile a unit if `image`, the shape of the model's input, is an image of `in` values, and else the
 * matrix itself. */
Picture gallery_kernel(MemoryPool *pool, const float *values, Shape kernel, Shape image);
