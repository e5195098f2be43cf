/* Resampling images through an affine map, as TensorFlow's projective transform and resize do. */
#pragma once

#include "ops/layer_rng.h"

/* What lies beyond the edges of a b c d. */
typedef enum Fill {
    FILL_REFLECT,  /* b a | a b c d | d c */
    FILL_CONSTANT, /* k k | a b c d | k k */
    FILL_WRAP,     /* c d | a b c d | a b */
    FILL_NEAREST,  /* a a | a b c d | d d */
} Fill;

typedef enum Interpolation { INTERPOLATION_NEAREST, INTERPOLATION_BILINEAR } Interpolation;

extern const char *const fill_names[], *const interpolation_names[];

/* Pixel (row, column) of the result is read from a window of the source, at
 *
 *   (y[0] * row + y[1] * column + y[2],  x[0] * row + x[1] * column + x[2])
 */
typedef struct View {
    Span rows, columns; /* the window */
    float y[3], x[3];
} View;

/* The whole of an image, as it is. */
View view_whole(Shape image);

/* Stretches a window over an image of shape `to`. */
View view_resized(Span rows, Span columns, Shape to);

/* Gives the view of one sample. `options` are those of the graph's current layer. */
typedef View ChooseView(const void *options, Random *random, Shape from, Shape to);

typedef struct Warp {
    ChooseView *choose;
    Interpolation interpolation;
    Fill fill_mode;
    double fill_value;
    long seed; /* see task_seeded_key */
} Warp;

/* Both shapes are [height, width, channels]. */
Value *emit_warp(Graph *graph, Value *x, Warp warp, Shape to);

/* ONNX's form of view_resized, for a whole image. */
OnnxValue *resize_to_onnx(Onnx *onnx, OnnxValue *x, Interpolation interpolation, Shape to);
