/* The patches of an image, as tables of offsets. A gemm reads its A through such tables, so a
 * convolution needs no im2col copy. Only padding is copied, into the task's scratch memory. */
#pragma once

#include "graph/task.h"

/* An image [down.in, across.in, channels], a grid [down.out, across.out, filters] with one patch of
 * the image behind each place, and a kernel [height, width, channels / groups, filters]. */
typedef struct ConvShape {
    WindowAxis down, across; /* their sizes include the dilation */
    size_t dilation[2];
    size_t channels, filters;
    /* Both are cut into so many equal runs, and each run of filters reads only its own channels.
     * With more than one, the kernel is not packed. */
    size_t groups;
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
    size_t depth;          /* floats in a patch that one filter reads */
    size_t group;          /* images that one gemm takes, which lie one after another */
    const uint32_t *place; /* [group, places] where each patch begins in the padded images */
    const uint32_t *tap;   /* [depth] where each of its elements is from there */
    const uint32_t *slot;  /* [group, places] where each lies in the grids; null if in order */
    size_t runs, run;      /* a patch is so many runs of so many adjacent floats */
} Patches;

const Patches *patches_new(const Graph *graph, ConvShape shape);

/* Fills a table [group, places] from its first row. Each row is `stride` above the one before. */
void patches_repeat_for_group(const Patches *patches, uint32_t *table, size_t stride);

/* The scratch memory that the functions below use: 0 if the image needs no padding. */
size_t patches_scratch(const Patches *patches);

/* Up to a group of images, one a row, with their padding: themselves, or copies in `scratch` of the
 * rows that these places read. */
const float *patches_pad(const Patches *patches, Matrix images, Span places, float *scratch);

/* Zeroed memory in which to sum padded images, and what moves those sums to `images`. */
float *patches_sum_begin(const Patches *patches, Matrix images, float *scratch);
void patches_sum_end(const Patches *patches, Matrix images, float *scratch);

/* How far into the padded image the last window reaches. */
static inline size_t window_reach(WindowAxis axis)
{
    return (axis.out - 1) * axis.stride + axis.size;
}
