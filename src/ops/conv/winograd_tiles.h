/* How Winograd's method cuts a convolution into tiles, and takes them to their points and back.
 *
 * The method needs a stride of 1. With a stride of 2, the image's even and odd rows and columns are
 * four *phases*, which count as further channels of an image of half the size. */
#pragma once

#include "graph/block.h"
#include "ops/conv/patches.h"

/* Along one axis of the input or the output, place u of phase p is pixel u * phases + p - before.
 */
typedef struct PhasedAxis {
    size_t pixels, phases;
    size_t before; /* wraps round if the input is cropped */
} PhasedAxis;

typedef struct TiledSide {
    PhasedAxis down, across;
    size_t depth; /* of a pixel */
} TiledSide;

typedef struct TileAxis {
    size_t taps;   /* of the kernel, in each phase */
    size_t step;   /* outputs in a tile */
    size_t window; /* inputs that a tile reads, which is also its points */
    size_t tiles;
} TileAxis;

typedef struct Tiling {
    ConvShape shape;
    bool backward; /* the input is the grid, and the output the image */
    TileAxis down, across;
    TiledSide in, out;
    size_t channels, filters; /* of the two sides, in all their phases */
    size_t points;            /* of a tile */
    size_t tiles;             /* of a sample */
    bool exact_blanks;        /* see blanks.h */
    size_t most_tiles;        /* that one product takes */
    float *zeros;             /* a pixel of padding */
} Tiling;

/* Whether the method applies at all. */
bool tiling_fits(ConvShape shape);

/* Of the convolution, or of its gradient by the image: that is a convolution too, of the grid with
 * the kernel turned round. The members from `most_tiles` on are left to tiling_new. */
Tiling tiling_of(ConvShape shape, bool backward);
const Tiling *tiling_new(Graph *graph, Tiling tiling, size_t most_tiles);

/* Some tiles at their points: for each point, a matrix [tiles, channels]. */
typedef struct TilePoints {
    float *data;
    Span tiles;    /* counted through the task's samples */
    Span channels; /* of the input's or the output's */
    size_t stride, point_stride;
} TilePoints;

/* The memory for `most_tiles` of so many channels; and such memory, laid out. */
size_t tile_points_size(const Tiling *tiling, size_t channels);
TilePoints tile_points_at(const Tiling *tiling, float *data, Span tiles, Span channels);

/* Points that share their memory with `y`, such that each matrix of y overwrites only earlier ones
 * of these. A product then writes where it has just read, and needs half the cache. */
TilePoints tile_points_ahead_of(const Tiling *tiling, TilePoints y, Span channels);

static inline float *tile_points_end(const Tiling *tiling, TilePoints points)
{
    return points.data + tiling->points * points.point_stride;
}

/* `inputs` and `outputs` have a row for each sample. */
void tiles_from_inputs(const Task *task, const Tiling *tiling, TilePoints to, Matrix inputs);
void tiles_from_outputs(const Task *task, const Tiling *tiling, TilePoints to, Matrix outputs);

/* Finishes the result of the task's node, whose operands are a product's. */
void tiles_to_outputs(const Task *task, const Tiling *tiling, TilePoints from);
