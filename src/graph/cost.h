/* The cost model: every choice between two ways of computing the same thing.
 *
 * A choice changes the order of sums, and with it the last bits of results. So each depends only on
 * shapes and on the graph's batch size, shards and cache size, and never on a timing.
 */
#pragma once

#include "graph/graph.h"

/* The L2 cache that plans assume when their bits must be the same on every machine. */
enum { COST_PORTABLE_CACHE_BYTES = 512 * 1024 };

/* One forward pass over a batch, roughly. */
typedef struct StepWork {
    double multiplies, activations, weights;
} StepWork;

/* How many shards, from 1 to `most`, a training step of that size should have. */
size_t cost_useful_shards(StepWork work, size_t most);

/* How to split x W, and the gradient of its W. */
Split cost_matmul_split(const Graph *graph, const Value *x, const Layout *kernel);
Split cost_matmul_gradient_split(const Graph *graph, const Value *x, const Layout *kernel,
                                 Split forward);

/* How to split a batch norm of x whose gamma and beta train. */
Split cost_batch_norm_split(const Graph *graph, const Value *x);

/* How to split an op on images that can also divide a single one. */
Split cost_image_split(const Graph *graph);

/* How to split the gradient of a convolution's kernel. */
Split cost_conv_gradient_split(const Graph *graph, const Value *image, const Value *grid,
                               const Layout *kernel);

/* Whether shards should exchange terms of dx = dy W' rather than read each other's columns of W. */
bool cost_favors_partial_gradients(const Graph *graph, const Layout *kernel);

/* Whether to update a Dense kernel from tiles of its gradient rather than store the gradient. */
bool cost_favors_tiled_update(const Graph *graph);

/* Whether to copy the operands of dW = x' dy, over so many rows, into better layouts; and whether
 * dx = dy W', split by features, repays a transposed copy of W. */
bool cost_favors_packed_kernel_gradient(const Layout *kernel, size_t rows);
bool cost_favors_transposed_kernel(const Graph *graph);

/* Whether two Gram matrices give that gradient's norm sooner than a pass over it would. */
bool cost_favors_gram_norm(const Graph *graph, const Layout *kernel);

/* Whether a convolution's gradients should follow lists of max pooling's winners. A patch is read
 * in runs of `run` floats, and one place in `window` wins. */
bool cost_favors_sparse_conv_gradients(size_t run, size_t window);

/* The same for global max pooling, where one of all `places` wins but the list takes a search. */
bool cost_favors_searched_conv_gradient(size_t run, size_t places);

/* How many images a convolution puts into one gemm, given the patches and the floats in each. */
size_t cost_conv_group(const Graph *graph, size_t places, size_t image_floats);

/* Through how many residual connections the backward pass should compute a batch norm's output
 * again, rather than store it. */
size_t cost_recomputed_links(const Graph *graph);

/* Whether every shard should add up all shards' sums for itself, rather than meet the others once
 * more. */
bool cost_favors_repetition(const Graph *graph);

/* The time that a shard takes for a part [rows, columns] of a product, in any unit. */
size_t cost_of_block(size_t rows, size_t columns);

/* One sample of a convolution takes `direct` multiplications. By Winograd's method, each of the
 * `points` of its `tiles` takes one for each of the `pairs` of a channel and a filter, and has so
 * many floats `transformed`. */
typedef struct WinogradWork {
    double direct, pairs;
    size_t tiles, points, transformed;
} WinogradWork;

bool cost_favors_winograd(const Graph *graph, Split split, WinogradWork work);

/* How many tiles, of so many floats each, that method should multiply at a time. */
size_t cost_winograd_tiles(const Graph *graph, size_t tile_floats, size_t kernel_floats);

/* The most samples that a shard should take through a stage at a time, given the floats that the
 * stage puts out for one sample and those that it reads for all. Its ops ask for `least`. */
size_t cost_tile_samples(const Graph *graph, size_t sample_floats, size_t weight_floats,
                         size_t least);
