/* Small RGB pictures: drawing on them, and encoding them as PNG. */
#pragma once

#include "base/os/file.h"

typedef struct Color {
    uint8_t red, green, blue;
} Color;

#define COLOR_PAPER ((Color){255, 255, 255})
#define COLOR_INK ((Color){30, 36, 48})
#define COLOR_FAINT ((Color){226, 230, 236})
#define COLOR_BLUE ((Color){29, 88, 190})
#define COLOR_RED ((Color){200, 48, 44})

/* `from` at 0 and `to` at 1. `share` is clamped, and NaN counts as 0. */
Color color_blend(Color from, Color to, double share);

typedef struct ValueRange {
    float low, high;
} ValueRange;

/* The least and the greatest of the finite values, which lie `stride` apart; zeros if none is. */
ValueRange value_extremes(const float *values, size_t count, size_t stride);

/* Zero is an empty picture. */
typedef struct Picture {
    size_t width, height;
    Color *pixels; /* [height, width] */
} Picture;

/* Blank paper. Its size is the caller's to bound. */
Picture picture_new(MemoryPool *pool, size_t width, size_t height);

/* x counts from the left and y from the top. What falls outside the picture is dropped. */
void picture_fill(Picture picture, size_t x, size_t y, size_t width, size_t height, Color color);
void picture_paste(Picture picture, size_t x, size_t y, Picture source);

/* The room that one character takes. */
enum { LETTER_WIDTH = 12, LETTER_HEIGHT = 18 };

/* Printable ASCII; any other byte becomes '?'. Upward text has its start at the bottom left. */
void picture_write(Picture picture, size_t x, size_t y, const char *text, Color color);
void picture_write_upward(Picture picture, size_t x, size_t y, const char *text, Color color);

/* The end of a path, from its last folder on, which may be a class. Points into `path`. */
const char *picture_path_end(const char *path);

/* The same, or as much of its end as fits in so many letters, of which there are at least two. */
const char *picture_fit_path(MemoryPool *pool, const char *path, size_t letters);

/* The PNG file of a picture that is not empty. */
Bytes picture_encode(MemoryPool *pool, Picture picture);
