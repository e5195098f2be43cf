/* How Winograd's method cuts a convolution into tiles, and takes them to their points and back. */
#pragma once

#include "graph/block.h"
#include "ops/conv/patches.h"

typedef struct TileAxis {
    size_t in, out;
    size_t before; /* padding in front of the input; it wraps round if the input is cropped */
    size_t taps;   /* of the kernel */
    size_t step;   /* outputs in a tile */
    size_t window; /* inputs that a tile reads, which is also its points */
    size_t tiles;
} TileAxis;

typedef struct Tiling {
    TileAxis down, across;
    size_t channels, filters;
    size_t points;         /* of a tile */
    size_t tiles;          /* of a sample */
    size_t most_tiles;     /* that one product takes */
    float *zeros;          /* a pixel of padding */
    const uint32_t *count; /* 0, 1, 2, ...: as a gemm's table of offsets */
} Tiling;

/* Of the convolution, or of its gradient by the image: that is a convolution too, of the grid with
 * the kernel turned round. The members from `most_tiles` on are left to tiling_new. */
Tiling tiling_of(ConvShape shape, bool backward);
const Tiling *tiling_new(Graph *graph, Tiling tiling, size_t most_tiles);

/* Some tiles at their points: for each point, a matrix [tiles, channels]. */
typedef struct TilePoints {
    float *data;
    Span tiles;    /* counted through the task's samples */
    Span channels; /* of the image's or the grid's */
    size_t stride, point_stride;
} TilePoints;

/* The memory for `most_tiles` of so many channels; and such memory, laid out. */
size_t tile_points_size(const Tiling *tiling, size_t channels);
TilePoints tile_points_at(const Tiling *tiling, float *data, Span tiles, Span channels);

static inline float *tile_points_end(const Tiling *tiling, TilePoints points)
{
    return points.data + tiling->points * points.point_stride;
}

/* `images` and `grids` have a row for each sample. */
void tiles_from_images(const Task *task, const Tiling *tiling, TilePoints to, Matrix images);
void tiles_from_grids(const Task *task, const Tiling *tiling, TilePoints to, Matrix grids);
void tiles_to_grids(const Task *task, const Tiling *tiling, Matrix grids, TilePoints from,
                    const float *bias);
