/* The extents of a row-major tensor. A sample's shape leaves out the batch axis. */
#pragma once

#include "base/text/text.h"

enum { MAX_RANK = 6 };

typedef struct Shape {
    size_t rank;
    size_t dims[MAX_RANK];
} Shape;

/* SHAPE(28, 28, 1) */
#define SHAPE(...) ((Shape){COUNT_OF(((size_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/* The number of elements, saturating at SIZE_MAX; 1 for rank 0. */
size_t shape_size(Shape shape);

/* The last extent; 1 for rank 0. */
static inline size_t shape_last(Shape shape)
{
    return shape.rank ? shape.dims[shape.rank - 1] : 1;
}

Shape shape_with_last(Shape shape, size_t last);
Shape shape_without_last(Shape shape);
bool shape_equal(Shape a, Shape b);

/* Whether one is the other but for axes of length 1, or one is flat and the sizes agree. */
bool shape_fits(Shape a, Shape b);

/* "[28, 28]" */
ShortText format_shape(Shape shape);

/* With its first two axes swapped. */
Shape shape_transposed(Shape shape);

/* An image is [height, width, channels], and a sequence [steps, channels] is one of a single row.
 */
static inline Shape shape_as_image(Shape shape)
{
    return shape.rank == 2 ? SHAPE(1, shape.dims[0], shape.dims[1]) : shape;
}

/* The way back, to a shape of `rank`. */
static inline Shape shape_from_image(Shape image, size_t rank)
{
    return rank == 2 ? SHAPE(image.dims[1], image.dims[2]) : image;
}
