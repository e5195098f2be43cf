/* Decoded pixels: their memory, narrowing and resizing. */
#include <math.h>
#include <stdlib.h>

#include "base/text/text.h"
#include "formats/image/codec.h"

size_t image_choose_channels(ImageRequest request, const Image *image)
{
    size_t pixels = size_mul(image->height, image->width);
    if (request.channels)
        return request.channels;
    if (request.values == CHANNELS_RGB * pixels)
        return CHANNELS_RGB;
    if (request.values == CHANNELS_RGBA * pixels)
        return CHANNELS_RGBA;
    return CHANNELS_GREY;
}

bool image_check_size(const Image *image, Error *error)
{
    size_t pixels = size_mul(image->height, image->width);
    if (pixels > MAX_IMAGE_PIXELS)
        return fail(error, STATUS_DATA,
                    "the image has %zu x %zu pixels, and the limit is %s in all", image->height,
                    image->width, format_count(MAX_IMAGE_PIXELS).text);
    return true;
}

bool image_allocate(MemoryPool *pool, Image *image, Error *error)
{
    size_t bytes = image->height * image->width * image->channels * image_value_size(image);
    image->pixels = pool_alloc_large(pool, bytes, "an image", error);
    return image->pixels;
}

/* Returns whether all were opaque. Inlined, so that the sizes are constants. */
static inline bool pack_colours(uint8_t *bytes, size_t pixels, size_t colour_size,
                                size_t alpha_size)
{
    uint8_t opacity = UINT8_MAX, *out = bytes;
    for (size_t i = 0; i < pixels; i++) {
        for (size_t b = 0; b < colour_size; b++)
            *out++ = *bytes++;
        for (size_t b = 0; b < alpha_size; b++)
            opacity &= *bytes++;
    }
    return opacity == UINT8_MAX;
}

void image_drop_alpha(Image *image)
{
    size_t pixels = image->height * image->width, size = image_value_size(image);
    image->channels--;
    bool is_usual = image->channels == CHANNELS_RGB && !image->is_deep;
    bool is_opaque = is_usual ? pack_colours(image->pixels, pixels, CHANNELS_RGB, 1)
                              : pack_colours(image->pixels, pixels, image->channels * size, size);
    if (!is_opaque)
        image->changes |= IMAGE_LOST_ALPHA;
}

/* Eight bits become sixteen either by a repeated byte or by a zero one, and those hold nothing. */
void image_drop_low_bytes(Image *image)
{
    const uint16_t *deep = image->pixels;
    uint8_t *out = image->pixels;
    bool all_repeat = true, all_zero = true;
    for (size_t i = 0, count = image->height * image->width * image->channels; i < count; i++) {
        uint8_t high = (uint8_t)(deep[i] >> 8), low = (uint8_t)deep[i];
        all_repeat &= low == high;
        all_zero &= low == 0;
        out[i] = high;
    }
    image->is_deep = false;
    if (!all_repeat && !all_zero)
        image->changes |= IMAGE_LOST_DEPTH;
}

/* An output pixel lies `weight` of the way from one input pixel to the next. */
typedef struct ResizeTap {
    size_t low, high;
    float weight;
} ResizeTap;

static ResizeTap tap_at(size_t index, size_t from, size_t to, bool nearest)
{
    float centre = ((float)index + 0.5F) * ((float)from / (float)to);
    if (nearest)
        return (ResizeTap){.low = size_min((size_t)centre, from - 1)};
    float at = centre - 0.5F, below = floorf(at);
    return (ResizeTap){.low = size_min((size_t)fmaxf(below, 0), from - 1),
                       .high = size_min((size_t)fmaxf(ceilf(at), 0), from - 1),
                       .weight = at - below};
}

static inline float pixel_at(const Image *image, size_t index)
{
    return image->is_deep ? (float)((const uint16_t *)image->pixels)[index]
                          : (float)((const uint8_t *)image->pixels)[index];
}

static void resize_row(const Image *image, ResizeTap y, const ResizeTap *columns, size_t width,
                       float *out)
{
    size_t channels = image->channels, stride = image->width * channels;
    for (const ResizeTap *x = columns; x < columns + width; x++) {
        for (size_t c = 0; c < channels; c++) {
            size_t left = x->low * channels + c, right = x->high * channels + c;
            float top = pixel_at(image, y.low * stride + left);
            float bottom = pixel_at(image, y.high * stride + left);
            top += (pixel_at(image, y.low * stride + right) - top) * x->weight;
            bottom += (pixel_at(image, y.high * stride + right) - bottom) * x->weight;
            *out++ = top + (bottom - top) * y.weight;
        }
    }
}

void image_resize(const Image *image, size_t height, size_t width, bool nearest, float *out)
{
    ResizeTap *columns = memory_new(width, sizeof *columns);
    for (size_t x = 0; x < width; x++)
        columns[x] = tap_at(x, image->width, width, nearest);
    for (size_t y = 0; y < height; y++, out += width * image->channels)
        resize_row(image, tap_at(y, image->height, height, nearest), columns, width, out);
    free(columns);
}
