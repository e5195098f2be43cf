#include "graph/block.h"

#include <assert.h>

#include "graph/cost.h"

static Block cut(size_t rows, size_t grain, size_t columns, size_t shard, size_t down,
                 size_t across)
{
    return (Block){.rows = span_share(rows, grain, shard / across, down),
                   .columns = span_share(columns, PANEL, shard % across, across)};
}

Block block_share(size_t rows, size_t grain, size_t columns, size_t shard, size_t shards)
{
    assert(shard < shards);
    size_t best = 1, least = SIZE_MAX;
    for (size_t across = 1; across <= shards; across++) {
        if (shards % across)
            continue;
        Block largest = cut(rows, grain, columns, 0, shards / across, across);
        size_t cost = cost_of_block(largest.rows.count, largest.columns.count);
        if (cost < least) {
            least = cost;
            best = across;
        }
    }
    return cut(rows, grain, columns, shard, shards / best, best);
}
