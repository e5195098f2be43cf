/* Convolution, as gemms that address an image's patches in place. A sequence is an image of one
 * row.
 *
 * Of the image, the grid and the kernel (see ConvShape), each follows from the other two by one op,
 * and those ops are each other's gradients:
 *
 *   conv_forward            grid   = patches(image) kernel      Conv2D
 *   conv_backward_data      image += grid kernel'               Conv2DTranspose
 *   conv_backward_weights   kernel = patches(image)' grid
 */
#pragma once

#include "ops/conv/patches.h"

/* `bias` may be null. */
Value *emit_conv(Graph *graph, ConvShape shape, Value *image, Value *kernel, Value *bias);
Value *emit_transposed_conv(Graph *graph, ConvShape shape, Value *grid, Value *kernel, Value *bias);

/* For fusions. The params of all three ops are Patches. */

/* X is the image going forward, and the grid going back. Only the way back has TRANSPOSED, which it
 * reads in place of KERNEL. */
enum { CONV_X, CONV_KERNEL, CONV_BIAS, CONV_TRANSPOSED };
extern const Op op_conv_forward, op_conv_backward_data;

enum { CONV_DW_IMAGE, CONV_DW_GRID };
extern const Op op_conv_backward_weights;
