#include "ops/conv/winograd_tiles.h"

static TileAxis tile_axis(WindowAxis axis, bool backward)
{
    size_t window = axis.size == 1 ? 1 : WINOGRAD_POINTS, step = window + 1 - axis.size;
    size_t out = backward ? axis.in : axis.out;
    return (TileAxis){.in = backward ? axis.out : axis.in,
                      .out = out,
                      .before = backward ? axis.size - 1 - axis.before : axis.before,
                      .taps = axis.size,
                      .step = step,
                      .window = window,
                      .tiles = divide_up(out, step)};
}

Tiling tiling_of(ConvShape shape, bool backward)
{
    TileAxis down = tile_axis(shape.down, backward), across = tile_axis(shape.across, backward);
    return (Tiling){.down = down,
                    .across = across,
                    .channels = backward ? shape.filters : shape.channels,
                    .filters = backward ? shape.channels : shape.filters,
                    .points = down.window * across.window,
                    .tiles = down.tiles * across.tiles};
}

const Tiling *tiling_new(Graph *graph, Tiling tiling, size_t most_tiles)
{
    size_t widest = size_max(tiling.channels, tiling.filters);
    uint32_t *count = pool_alloc(graph->pool, widest, sizeof *count);
    for (size_t i = 0; i < widest; i++)
        count[i] = (uint32_t)i;
    tiling.count = count;
    tiling.zeros = pool_alloc(graph->pool, widest, sizeof *tiling.zeros);
    tiling.most_tiles = size_min(most_tiles, size_mul(tiling.tiles, graph->batch_size));
    return pool_copy(graph->pool, &tiling, sizeof tiling);
}

/* An odd number of cache lines, so that a tile's points fall in different sets of the cache. */
static size_t point_stride(size_t tiles, size_t stride)
{
    return (tiles * stride / PANEL | 1) * PANEL;
}

size_t tile_points_size(const Tiling *tiling, size_t channels)
{
    return tiling->points * point_stride(tiling->most_tiles, round_up(channels, PANEL));
}

TilePoints tile_points_at(const Tiling *tiling, float *data, Span tiles, Span channels)
{
    size_t stride = round_up(channels.count, PANEL);
    return (TilePoints){.data = data,
                        .tiles = tiles,
                        .channels = channels,
                        .stride = stride,
                        .point_stride = point_stride(tiling->most_tiles, stride)};
}

/* One side of a convolution, as its tiles see it. */
typedef struct TiledSide {
    Matrix samples;
    size_t height, width, depth; /* of a sample */
    size_t top, left;            /* the padding */
    float *outside;              /* stands for a pixel past the edge */
} TiledSide;

static TiledSide grid_side(const Tiling *tiling, Matrix grids, float *outside)
{
    return (TiledSide){.samples = grids,
                       .height = tiling->down.out,
                       .width = tiling->across.out,
                       .depth = tiling->filters,
                       .outside = outside};
}

/* Points `tile` at the pixels from (top, left) of one sample. A place before the edge has wrapped
 * round, and so is past the other. */
static void find_pixels(WinogradTile *tile, const TiledSide *side, float *sample, size_t top,
                        size_t left)
{
    for (size_t i = 0; i < tile->height; i++) {
        size_t row = top + i, width = row < side->height ? side->width : 0;
        size_t at = (row * side->width + left) * side->depth;
        for (size_t j = 0; j < tile->width; j++, at += side->depth)
            tile->pixels[i][j] = left + j < width ? sample + at : side->outside;
    }
}

static void transform_tiles(const Tiling *tiling, const TiledSide *side, TilePoints points,
                            WinogradTile *tile, void (*transform)(const WinogradTile *))
{
    size_t sample = points.tiles.first / tiling->tiles, index = points.tiles.first % tiling->tiles;
    size_t down = index / tiling->across.tiles, across = index % tiling->across.tiles;
    tile->channels = points.channels.count;
    tile->point_stride = points.point_stride;
    for (size_t t = 0; t < points.tiles.count; t++) {
        find_pixels(tile, side, matrix_row(side->samples, sample) + points.channels.first,
                    down * tiling->down.step - side->top,
                    across * tiling->across.step - side->left);
        tile->points = points.data + t * points.stride;
        transform(tile);

        if (++across < tiling->across.tiles)
            continue;
        across = 0;
        if (++down < tiling->down.tiles)
            continue;
        down = 0;
        sample++;
    }
}

void tiles_from_images(const Task *task, const Tiling *tiling, TilePoints to, Matrix images)
{
    TiledSide side = {.samples = images,
                      .height = tiling->down.in,
                      .width = tiling->across.in,
                      .depth = tiling->channels,
                      .top = tiling->down.before,
                      .left = tiling->across.before,
                      .outside = tiling->zeros};
    WinogradTile tile = {.height = tiling->down.window, .width = tiling->across.window};
    transform_tiles(tiling, &side, to, &tile, task->kernels->winograd_window);
}

void tiles_from_grids(const Task *task, const Tiling *tiling, TilePoints to, Matrix grids)
{
    TiledSide side = grid_side(tiling, grids, tiling->zeros);
    WinogradTile tile = {.height = tiling->down.step, .width = tiling->across.step};
    transform_tiles(tiling, &side, to, &tile, task->kernels->winograd_evaluate);
}

void tiles_to_grids(const Task *task, const Tiling *tiling, Matrix grids, TilePoints from,
                    const float *bias)
{
    TiledSide side = grid_side(tiling, grids, NULL);
    WinogradTile tile = {.height = tiling->down.step,
                         .width = tiling->across.step,
                         .bias = bias ? bias + from.channels.first : NULL,
                         .relu = task->node->relu};
    transform_tiles(tiling, &side, from, &tile, task->kernels->winograd_combine);
}
