#include "report/pictures/picture.h"

#include <math.h>
#include <png.h>
#include <string.h>

#include "report/pictures/font.h"

enum { DOT = LETTER_WIDTH / (FONT_WIDTH + 1) };

_Static_assert(sizeof(Color) == 3, "libpng reads the pixels as they lie");

Color color_blend(Color from, Color to, double share)
{
    share = share > 0 ? fmin(share, 1) : 0;
    return (Color){.red = lround(from.red + (to.red - from.red) * share),
                   .green = lround(from.green + (to.green - from.green) * share),
                   .blue = lround(from.blue + (to.blue - from.blue) * share)};
}

ValueRange value_extremes(const float *values, size_t count, size_t stride)
{
    ValueRange range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        float value = values[i * stride];
        if (isfinite(value))
            range = (ValueRange){fminf(range.low, value), fmaxf(range.high, value)};
    }
    return range.low <= range.high ? range : (ValueRange){0, 0};
}

Picture picture_new(MemoryPool *pool, size_t width, size_t height)
{
    Picture picture = {.width = width,
                       .height = height,
                       .pixels = pool_alloc(pool, size_mul(width, height), sizeof(Color))};
    picture_fill(picture, 0, 0, width, height, COLOR_PAPER);
    return picture;
}

void picture_fill(Picture picture, size_t x, size_t y, size_t width, size_t height, Color color)
{
    size_t right = size_min(size_add(x, width), picture.width);
    size_t bottom = size_min(size_add(y, height), picture.height);
    for (size_t row = y; row < bottom; row++)
        for (size_t column = x; column < right; column++)
            picture.pixels[row * picture.width + column] = color;
}

void picture_paste(Picture picture, size_t x, size_t y, Picture source)
{
    for (size_t row = 0; row < source.height && y + row < picture.height; row++)
        for (size_t column = 0; column < source.width && x + column < picture.width; column++)
            picture.pixels[(y + row) * picture.width + x + column] =
                source.pixels[row * source.width + column];
}

static void write_text(Picture picture, size_t x, size_t y, const char *text, Color color,
                       bool upward)
{
    for (size_t i = 0; text[i]; i++) {
        for (size_t row = 0; row < FONT_HEIGHT; row++) {
            for (size_t column = 0; column < FONT_WIDTH; column++) {
                size_t along = i * LETTER_WIDTH + column * DOT + 1, across = (row + 1) * DOT;
                if (font_has_dot(text[i], column, row))
                    picture_fill(picture, x + (upward ? across : along),
                                 upward ? y - along - DOT : y + across, DOT, DOT, color);
            }
        }
    }
}

void picture_write(Picture picture, size_t x, size_t y, const char *text, Color color)
{
    write_text(picture, x, y, text, color, false);
}

void picture_write_upward(Picture picture, size_t x, size_t y, const char *text, Color color)
{
    write_text(picture, x, y, text, color, true);
}

const char *picture_path_end(const char *path)
{
    const char *start = path_name(path);
    if (start > path)
        start--;
    while (start > path && start[-1] != '/')
        start--;
    return start;
}

const char *picture_fit_path(MemoryPool *pool, const char *path, size_t letters)
{
    const char *end = picture_path_end(path);
    size_t length = strlen(end);
    return length <= letters ? end : pool_printf(pool, "~%s", end + length - (letters - 1));
}

Bytes picture_encode(MemoryPool *pool, Picture picture)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture.width,
                       .height = picture.height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *file = pool_alloc(pool, size, 1);
    /* With room for the worst case, only libpng's own allocations can fail. */
    if (!png_image_write_to_memory(&image, file, &size, 0, picture.pixels, 0, NULL))
        memory_exhausted();
    return (Bytes){file, size};
}
