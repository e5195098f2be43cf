/* Two-dimensional convolution, as matrix products that address an image's patches in place.
 *
 * There is an image [down.in, across.in, channels], a grid [down.out, across.out, filters] with one
 * patch of the image behind each place, and a kernel [height, width, channels, filters]. Each of
 * the three follows from the other two by one op, and those ops are each other's gradients:
 *
 *   gather   grid   = patches(image) kernel      Conv2D
 *   scatter  image += grid kernel'               Conv2DTranspose
 *   outer    kernel = patches(image)' grid
 */
#pragma once

#include "graph/task.h"

typedef struct Convolution {
    WindowAxis down, across; /* their sizes include the dilation */
    size_t dilation[2];
    size_t channels, filters;
} Convolution;

/* Floats in the image with its padding. */
size_t convolution_padded_size(Convolution shape);

/* `bias` may be null. */
Value *emit_convolution(Graph *graph, Convolution shape, Value *image, Value *kernel, Value *bias);
Value *emit_transposed_convolution(Graph *graph, Convolution shape, Value *grid, Value *kernel,
                                   Value *bias);

/* The rest is for fusions. The params of all three ops: */
typedef struct Patches {
    Convolution shape;
    size_t padded_height, padded_width;
    size_t places, depth;  /* of the grid; of a patch */
    const uint32_t *place; /* where each patch begins in the padded image */
    const uint32_t *tap;   /* where each of its elements is from there */
    const uint32_t *slot; /* where in the grid each place is; null if they are all there in order */
    size_t runs, run;     /* a patch is so many runs of so many adjacent floats */
} Patches;

extern const Op op_gather;  /* (image, kernel, bias) */
extern const Op op_scatter; /* (grid, flipped kernel, bias, kernel) */
extern const Op op_outer;   /* (image, grid) */

/* One sample of input 0 with its padding, which may be in the scratch memory. */
const float *padded_image(const Task *task, size_t sample);

/* Zeroed memory in which to sum one padded sample of output 0, and what finishes that sample. */
float *image_sum_begin(const Task *task, size_t sample);
void image_sum_end(const Task *task, size_t sample);
