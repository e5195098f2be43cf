/* Resampling images through an affine map, as TensorFlow's projective transform and resize do. */
#pragma once

#include "ops/image/resize.h"
#include "ops/layer_rng.h"

/* What lies beyond the edges of a b c d. */
typedef enum FillMode {
    FILL_REFLECT,  /* b a | a b c d | d c */
    FILL_CONSTANT, /* k k | a b c d | k k */
    FILL_WRAP,     /* c d | a b c d | a b */
    FILL_NEAREST,  /* a a | a b c d | d d */
} FillMode;

/* per_row * row + per_column * column + offset */
typedef struct AffineCoordinate {
    float per_row, per_column, offset;
} AffineCoordinate;

/* Pixel (row, column) of the result is read from a window of the source, at (y, x) within it. */
typedef struct AffineMap {
    Span rows, columns; /* the window */
    AffineCoordinate y, x;
} AffineMap;

/* The whole of an image, as it is. */
AffineMap affine_map_identity(Shape image);

/* Stretches a window over an image of shape `to`. */
AffineMap affine_map_resize(Span rows, Span columns, Shape to);

/* Gives the map of one sample. */
typedef AffineMap ChooseAffineMap(const void *options, Random *random, Shape from, Shape to);

typedef struct Warp {
    ChooseAffineMap *choose;
    const void *options; /* for `choose` */
    Interpolation interpolation;
    FillMode fill_mode;
    double fill_value;
    LayerRng rng;
} Warp;

/* Both shapes are [height, width, channels]. */
Value *emit_warp(Graph *graph, Value *x, Warp warp, Shape to);
