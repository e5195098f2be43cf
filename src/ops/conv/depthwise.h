/* Depthwise convolution: each channel of the image has its own filters, which are adjacent in the
 * grid. The kernel is [height * width, filters], and is not packed. */
#pragma once

#include "ops/conv/patches.h"

/* `bias` may be null. */
Value *emit_depthwise(Graph *graph, ConvShape shape, Value *image, Value *kernel, Value *bias);

/* Some rows of one image, whose pixels are `depth` floats apart. */
typedef struct ImageBand {
    const float *data;
    Span rows;
    size_t depth;
} ImageBand;

/* The rows of the image that some rows of the grid read. */
Span depthwise_reach(const ConvShape *shape, Span grid_rows);

/* Computes those rows of one grid. `whole` has all but x and the axes. */
void depthwise_from_band(const Kernels *kernels, const ConvShape *shape, Depthwise whole,
                         ImageBand band, Span grid_rows);

/* For fusions. The params of all three ops are a ConvShape. The image is the OP_INPUT of the first
 * and the last, and the result of the second. */
extern const Op op_depthwise_forward, op_depthwise_backward_data, op_depthwise_backward_weights;
