/* The cost model: every choice between two ways of computing the same thing.
 *
 * A choice changes the order of sums, and with it the last bits of results. So each depends only on
 * shapes and on the graph's batch size, shards and cache size, and never on a timing.
 */
#pragma once

#include "graph/graph.h"

/* The L2 cache that plans assume when their bits must be the same on every machine. */
enum { COST_PORTABLE_CACHE_BYTES = 512 * 1024 };

/* How to split x W, and the gradient of its W. */
Split cost_matmul_split(const Graph *graph, const Value *x, const Layout *kernel);
Split cost_matmul_gradient_split(const Graph *graph, const Value *x, const Layout *kernel,
                                 Split forward);

/* Whether shards should exchange terms of dx = dy W' rather than read each other's columns of W. */
bool cost_favors_partial_gradients(const Graph *graph, const Layout *kernel);

/* Whether to update a Dense kernel from tiles of its gradient rather than store the gradient. */
bool cost_favors_tiled_update(const Graph *graph);

/* Whether two Gram matrices give that gradient's norm sooner than a pass over it would. */
bool cost_favors_gram_norm(const Graph *graph, const Layout *kernel);

/* Whether a convolution's gradients should follow lists of max pooling's winners. A patch is read
 * in runs of `run` floats, and one place in `window` wins. */
bool cost_favors_sparse_conv_gradients(size_t run, size_t window);

/* The same for global max pooling, where one of all `places` wins but the list takes a search. */
bool cost_favors_searched_conv_gradient(size_t run, size_t places);

/* How many images a convolution puts into one gemm, given the patches and the floats in each. */
size_t cost_conv_group(const Graph *graph, size_t places, size_t image_floats);

/* The most samples that a shard should take through a stage at a time, given the floats that the
 * stage puts out for one sample and those that it reads for all. */
size_t cost_tile_samples(const Graph *graph, size_t sample_floats, size_t weight_floats);
