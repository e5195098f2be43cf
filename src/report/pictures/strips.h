/* Strips: a sample's inputs, its target and the prediction, side by side and at one height. */
#pragma once

#include "base/shape.h"
#include "report/pictures/picture.h"

enum {
    STRIPS_MAX = 6,
    STRIP_MAX_INPUTS = 3,
    STRIP_MAX_SIDE = 256,   /* of a tile, in pixels */
    STRIP_MAX_CHANNELS = 3, /* the first ones, as red, green and blue */
};

/* The inputs follow. */
enum {
    TILE_TARGET,
    TILE_PREDICTION,
    TILE_INPUTS,
    STRIP_MAX_TILES = TILE_INPUTS + STRIP_MAX_INPUTS
};

typedef struct Strip {
    size_t sample;
    const char *file; /* that it came from, or null */
    double error;
    float *tiles[STRIP_MAX_TILES]; /* each of the shape that Strips has for it */
} Strip;

/* Zero is none. */
typedef struct Strips {
    Shape shapes[STRIP_MAX_TILES]; /* as strip_tile_shape gives them */
    size_t tile_count;
    bool has_classes;       /* target and prediction hold a class for each pixel */
    bool has_probabilities; /* they lie between 0 and 1 */
    const char *error_name; /* "rmse" */
    Strip items[STRIPS_MAX];
    size_t count;
} Strips;

/* What is kept of an image [height, width, channels]: no more than is drawn. */
Shape strip_tile_shape(Shape image);

/* Fills such a tile from the image's values. */
void strip_tile_fill(float *tile, Shape image, const float *values);

/* What black and white stand for in a tile of every strip. That of the predictions is that of the
 * targets, so that the two can be compared, as can those of different epochs. */
ValueRange strips_range(const Strips *strips, size_t tile);

/* "sample 7, rmse 0.1" */
ShortText strip_caption(const Strips *strips, size_t index);

/* One of them, with no text. */
Picture strip_picture(MemoryPool *pool, const Strips *strips, size_t index);

/* All of them, with headings and captions. Empty if there is none. */
Picture strips_picture(MemoryPool *pool, const Strips *strips);
