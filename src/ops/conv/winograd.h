/* Convolutions by Winograd's minimal filtering (kernels/winograd.h). The output is cut
 * into tiles, of 4x4 for a 3x3 kernel, and each of a tile's 36 points is one row of a product
 *
 *   [tiles, channels] x [channels, filters]
 *
 * which takes a quarter of the multiplications. The tiles of a product come from several samples.
 */
#pragma once

#include "ops/conv/patches.h"

/* Whether the method applies to this node of conv.h, and the cost model favors it. */
bool winograd_suits(const Graph *graph, const Node *node);

/* Each makes a node of conv.h, whose kernel is packed, compute the same by this method. New nodes
 * go at the graph's cursor. */
void winograd_rewrite_forward(Graph *graph, Node *node);
void winograd_rewrite_backward_data(Graph *graph, Node *node);
void winograd_rewrite_backward_weights(Graph *graph, Node *node);
