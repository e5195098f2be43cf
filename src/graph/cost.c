#include "graph/cost.h"

enum {
    /* In a training step, multiplications of the forward pass that stand for as much time as an
     * activation and as a weight; and those that a shard needs to repay its barriers. */
    MULTIPLIES_PER_ACTIVATION = 40,
    MULTIPLIES_PER_UPDATE = 8,
    MULTIPLIES_PER_SHARD = 400000,
    /* A Dense layer with fewer units has no panel to give to a second shard. */
    MIN_SPLIT_COLUMNS = 2 * PANEL,
    /* A weight that moves between cores takes its gradient and its slots along, and is written as
     * well as read. It costs about as much as this many activations. */
    ACTIVATIONS_PER_WEIGHT = 16,
    /* A layer whose input and output are less than one part in this many of all activations. */
    MINOR_LAYER_RATIO = 16,
    /* Floats of dx that shards can exchange for the cost of sharing one weight. */
    EXCHANGES_PER_WEIGHT = 2,
    /* Floats of a gradient that a tile adds to while one activation moves between cores. */
    PASSES_PER_EXCHANGE = 2,
    /* Beyond this batch size, x and dy no longer stay in cache from tile to tile. */
    MAX_TILED_UPDATE_BATCH = 128,
    /* Multiplications in a gemm that take as long as storing one float and reading it back. */
    MULTIPLIES_PER_STORE = 12,
    /* A copied float must take part in at least so many multiplications. A kernel's is slower to
     * copy, since it comes from farther away. */
    MULTIPLIES_PER_PACKED = 100,
    MIN_TRANSPOSING_BATCH = 256,
    /* Shorter runs leave vectors too empty, and smaller windows leave too few zeros. */
    MIN_SPARSE_RUN = 2 * PANEL,
    MIN_SPARSE_WINDOW = 4,
    /* Finding the winners costs a visit to every place, and ties make more of them. */
    MIN_SEARCHED_RUN = 4 * PANEL,
    MIN_SEARCHED_PLACES = 16,
    /* A convolution's gemm reads all weights, or all their gradients, for so many patches. */
    GROUP_PLACES = 192,
    GROUP_FLOATS = 1 << 16,
    /* Where all layers put out more floats than this, memory is worth a few passes more. */
    MANY_ACTIVATIONS = 1 << 25,
    MAX_RECOMPUTED_LINKS = 3,
    /* With more, each would fetch so many others' cache lines that a barrier takes less time. */
    MAX_REPEATING_SHARDS = 16,
    /* A split within images costs barriers, so it must save more than one part in this many. */
    MAX_IDLE_RATIO = 4,
    /* Multiplications that take as long as one float of a Winograd transform, and as one of a
     * kernel at its points, which is too large to stay in cache. */
    MULTIPLIES_PER_TRANSFORM = 10,
    MULTIPLIES_PER_FETCH = 24,
    /* Enough rows to repay the setup of a product. */
    WINOGRAD_TILES = 48,
    /* Few of a tile's activations are alive at once, so together they may exceed the cache. */
    CACHES_PER_TILE = 3,
    TILE_FLOATS_PER_WEIGHT = 3,
    /* A core's share of the last level, in L2 caches. */
    CACHES_IN_LAST_LEVEL = 8,
};

/* Winograd's method rounds a little worse, so it must promise a clear gain. */
#define WINOGRAD_MARGIN 0.85

size_t cost_useful_shards(StepWork work, size_t most)
{
    double multiplies = work.multiplies + MULTIPLIES_PER_ACTIVATION * work.activations +
                        MULTIPLIES_PER_UPDATE * work.weights;
    return size_max((size_t)fmin(multiplies / MULTIPLIES_PER_SHARD, (double)most), 1);
}

/* Something must move between cores. If shards own samples, it is the weights, their gradients and
 * the optimizer's slots; if they own units, it is the activations, which can then not be tiled.
 * The latter also needs the shards' copies of the gradient to outweigh the layer's own operands.
 * Without updates the weights stay put in every cache, unless there are too few samples to share.
 */
Split cost_matmul_split(const Graph *graph, const Value *x, const Layout *kernel)
{
    if (x->shape.rank != 1 || kernel->columns < MIN_SPLIT_COLUMNS)
        return BY_SAMPLES;
    if (!graph->training)
        return graph->batch_size < graph->shards ? BY_FEATURES : BY_SAMPLES;
    size_t moving_weights = size_mul(kernel->size, ACTIVATIONS_PER_WEIGHT);
    size_t moving_activations = size_mul(graph->activations, graph->batch_size);
    size_t copies = size_mul(kernel->size, size_max(graph->shards, 2));
    size_t operands = size_mul(kernel->rows + kernel->columns, graph->batch_size);
    return moving_weights > moving_activations && copies > operands ? BY_FEATURES : BY_SAMPLES;
}

/* Behind convolutions a tile holds only a few samples, and each tile would pass over the whole
 * gradient. The layer's own operands are then small enough to keep, and to multiply in one go,
 * although they must move between cores for that. */
Split cost_matmul_gradient_split(const Graph *graph, const Value *x, const Layout *kernel,
                                 Split forward)
{
    if (x->shape.rank != 1 || kernel->columns < MIN_SPLIT_COLUMNS)
        return forward;
    size_t operands = kernel->rows + kernel->columns;
    bool minor = size_mul(operands, MINOR_LAYER_RATIO) < graph->activations;
    size_t tile = cost_tile_samples(graph, graph->activations, 0, 1);
    bool repays = kernel->size > size_mul(operands, tile * PASSES_PER_EXCHANGE);
    return minor && repays ? BY_FEATURES : forward;
}

/* A shard that owns a feature needs nobody else for its statistics. But among Dense layers that are
 * split by samples, a barrier costs less than moving every activation to another core and back. */
Split cost_batch_norm_split(const Graph *graph, const Value *x)
{
    if (x->shape.rank != 1)
        return BY_SAMPLES;
    size_t width = size_max(x->layout.columns, MIN_SPLIT_COLUMNS);
    Layout square = layout_plain(SHAPE(width, width));
    bool owned = graph->shards == 1 || value_split(x) == BY_FEATURES;
    return owned ? BY_FEATURES : cost_matmul_split(graph, x, &square);
}

/* By samples, the step takes as long as the shard with the most of them. */
Split cost_image_split(const Graph *graph)
{
    size_t slots = round_up(graph->batch_size, graph->shards), idle = slots - graph->batch_size;
    return idle * MAX_IDLE_RATIO > slots ? BY_FEATURES : BY_SAMPLES;
}

/* By samples, each shard has a copy of the gradient. Those may take no more memory than the layer's
 * activations, which a split by features has to keep instead. */
Split cost_conv_gradient_split(const Graph *graph, const Value *image, const Value *grid,
                               const Layout *kernel)
{
    size_t copies = size_mul(kernel->size, graph->shards);
    size_t activations = size_mul(image->layout.size + grid->layout.size, graph->batch_size);
    if (graph->shards > 1 && copies > activations)
        return BY_FEATURES;
    return cost_image_split(graph);
}

/* Columns of W that do not fit in their owner's cache must be fetched anyway. */
bool cost_favors_partial_gradients(const Graph *graph, const Layout *kernel)
{
    bool cached = kernel->size / graph->shards <= graph->cache_bytes / sizeof(float);
    if (!cached && cost_favors_transposed_kernel(graph))
        return false;
    size_t exchanged = round_up(graph->batch_size, PANEL) * graph->shards; /* for each row of W */
    return graph->shards > 1 && exchanged <= EXCHANGES_PER_WEIGHT * kernel->columns;
}

bool cost_favors_tiled_update(const Graph *graph)
{
    return graph->batch_size <= MAX_TILED_UPDATE_BATCH;
}

bool cost_favors_packed_kernel_gradient(const Layout *kernel, size_t rows)
{
    size_t copied = size_mul(kernel->rows + kernel->columns, MULTIPLIES_PER_PACKED);
    return rows >= MULTIPLIES_PER_PACKED && size_mul(kernel->rows, kernel->columns) >= copied;
}

bool cost_favors_transposed_kernel(const Graph *graph)
{
    return graph->batch_size >= MIN_TRANSPOSING_BATCH;
}

bool cost_favors_gram_norm(const Graph *graph, const Layout *kernel)
{
    size_t multiplies = graph->batch_size * graph->batch_size * (kernel->rows + kernel->columns);
    return multiplies < MULTIPLIES_PER_STORE * kernel->size;
}

bool cost_favors_sparse_conv_gradients(size_t run, size_t window)
{
    return run >= MIN_SPARSE_RUN && window >= MIN_SPARSE_WINDOW;
}

bool cost_favors_searched_conv_gradient(size_t run, size_t places)
{
    return run >= MIN_SEARCHED_RUN && places >= MIN_SEARCHED_PLACES;
}

size_t cost_conv_group(const Graph *graph, size_t places, size_t image_floats)
{
    size_t images = size_min(GROUP_PLACES / places, GROUP_FLOATS / image_floats);
    return size_max(size_min(images, graph->batch_size), 1);
}

size_t cost_recomputed_links(const Graph *graph)
{
    bool large = size_mul(graph->activations, graph->batch_size) > MANY_ACTIVATIONS;
    return large ? MAX_RECOMPUTED_LINKS : 0;
}

bool cost_favors_repetition(const Graph *graph)
{
    return graph->training && graph->shards <= MAX_REPEATING_SHARDS;
}

size_t cost_of_block(size_t rows, size_t columns)
{
    return size_add(size_mul(rows, columns), size_mul(rows + columns, MULTIPLIES_PER_STORE));
}

bool cost_favors_winograd(const Graph *graph, Split split, WinogradWork work)
{
    double samples = (double)divide_up(graph->batch_size, split == BY_SAMPLES ? graph->shards : 1);
    double tile = work.pairs + MULTIPLIES_PER_TRANSFORM * (double)work.transformed;
    double point = samples * work.tiles * tile + MULTIPLIES_PER_FETCH * work.pairs;
    return work.points * point < WINOGRAD_MARGIN * samples * work.direct;
}

/* The tiles' points should stay in cache. But a kernel that comes from main memory should serve as
 * many tiles as it can on each pass. */
size_t cost_winograd_tiles(const Graph *graph, size_t tile_floats, size_t kernel_floats)
{
    size_t cache_floats = graph->cache_bytes / sizeof(float);
    if (kernel_floats > CACHES_IN_LAST_LEVEL * cache_floats)
        return 2 * WINOGRAD_TILES;
    return WINOGRAD_TILES * tile_floats <= cache_floats ? WINOGRAD_TILES : WINOGRAD_TILES / 2;
}

/* A tile should stay in cache. But each tile passes over the weights, their transposes and
 * their gradients again, so it may be as large as those are. */
size_t cost_tile_samples(const Graph *graph, size_t sample_floats, size_t weight_floats,
                         size_t least)
{
    size_t room = size_max(CACHES_PER_TILE * graph->cache_bytes / sizeof(float),
                           size_mul(weight_floats, graph->training ? TILE_FLOATS_PER_WEIGHT : 1));
    size_t samples = size_max(room / size_max(sample_floats, 1), least);
    return size_min(samples, divide_up(graph->batch_size, graph->shards));
}
