/* Max pooling never looks at the last rows and columns of an image that its windows do not reach,
 * as when 2x2 windows meet an odd size. The convolution before it then skips those places. */
#include "ops/conv/conv.h"
#include "ops/pool/pooling.h"
#include "passes/fusion.h"

/* The same patches, but only those of the grid's top left corner. */
static const Patches *crop(MemoryPool *pool, const Patches *all, size_t rows, size_t columns)
{
    uint32_t *place = pool_alloc(pool, all->group * rows * columns, sizeof *place);
    uint32_t *slot = pool_alloc(pool, all->group * rows * columns, sizeof *slot);
    for (size_t i = 0; i < rows * columns; i++) {
        size_t in_grid = i / columns * all->shape.across.out + i % columns;
        place[i] = all->place[in_grid];
        slot[i] = (uint32_t)(in_grid * all->shape.filters);
    }
    Patches *some = pool_copy(pool, all, sizeof *all);
    some->places = rows * columns;
    some->place = place;
    some->slot = slot;
    patches_repeat_for_group(some, place, conv_padded_size(all->shape));
    patches_repeat_for_group(some, slot, all->places * all->shape.filters);
    return some;
}

static void apply(Graph *graph, Node *max_pool)
{
    const Value *grid = max_pool->in[OP_INPUT];
    Node *conv = grid->producer;
    if (conv->op != &op_conv_forward || !conv->in[CONV_KERNEL]->layout.packed)
        return;
    if (graph_readers(graph, grid) != 1)
        return;
    const Pooling *pooling = max_pool->params;
    size_t rows = window_end(pooling->down, pooling->down.out - 1);
    size_t columns = window_end(pooling->across, pooling->across.out - 1);
    const Patches *all = conv->params;
    if (rows * columns == all->places)
        return;
    conv->params = crop(graph->pool, all, rows, columns);
    conv->flops *= (double)(rows * columns) / (double)all->places;
}

const Fusion fuse_conv_pooled_region = {
    .name = "conv_pooled_region", .op = &op_max_pool, .apply = apply};
