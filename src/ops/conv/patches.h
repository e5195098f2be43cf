/* The patches of an image, as tables of offsets. A gemm reads its A through such tables, so a
 * convolution needs no im2col copy. Only padding is copied, into the task's scratch memory. */
#pragma once

#include "graph/task.h"

/* An image [down.in, across.in, channels], a grid [down.out, across.out, filters] with one patch of
 * the image behind each place, and a kernel [height, width, channels, filters]. */
typedef struct ConvShape {
    WindowAxis down, across; /* their sizes include the dilation */
    size_t dilation[2];
    size_t channels, filters;
} ConvShape;

/* The shapes of the two, which are sequences if `rank` is 2. */
static inline Shape conv_image_shape(ConvShape shape, size_t rank)
{
    return shape_from_image(SHAPE(shape.down.in, shape.across.in, shape.channels), rank);
}

static inline Shape conv_grid_shape(ConvShape shape, size_t rank)
{
    return shape_from_image(SHAPE(shape.down.out, shape.across.out, shape.filters), rank);
}

/* Floats in the image with its padding. */
size_t conv_padded_size(ConvShape shape);

typedef struct Patches {
    ConvShape shape;
    size_t padded_height, padded_width;
    size_t places;         /* of the grid, that are computed */
    size_t depth;          /* floats in a patch */
    const uint32_t *place; /* [places] where each patch begins in the padded image */
    const uint32_t *tap;   /* [depth] where each of its elements is from there */
    const uint32_t *slot;  /* [places] where each lies in the grid; null if all do, in order */
    size_t runs, run;      /* a patch is so many runs of so many adjacent floats */
} Patches;

const Patches *patches_new(MemoryPool *pool, ConvShape shape);

/* The scratch memory that the functions below use: 0 if the image needs no padding. */
size_t patches_scratch(const Patches *patches);

/* An image with its padding: itself, or a copy in `scratch`. */
const float *patches_pad(const Patches *patches, const float *image, float *scratch);

/* Zeroed memory in which to sum a padded image, and what moves that sum to `image`. */
float *patches_sum_begin(const Patches *patches, float *image, float *scratch);
void patches_sum_end(const Patches *patches, float *image, float *scratch);

/* How far into the padded image the last window reaches. */
static inline size_t window_reach(WindowAxis axis)
{
    return (axis.out - 1) * axis.stride + axis.size;
}
