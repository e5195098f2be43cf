/* A strided convolution's kernel, regrouped for the phases of its image (winograd_tiles.h):
 *
 *   [height, width, channels, filters] to [height / stride, width / stride, phases * channels,
 * filters]
 *
 * The sizes are rounded up, and the taps that this adds are zero. Both are packed. */
#pragma once

#include "ops/conv/patches.h"

/* The kernel itself, if the strides are 1. */
Value *emit_phased_kernel(Graph *graph, ConvShape shape, Value *kernel);

/* Has a node that sums a kernel's gradient sum it in phases, and regroups the total. */
void make_gradient_phased(Graph *graph, ConvShape shape, Node *sum);
