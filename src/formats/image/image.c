#include "formats/image/image.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"
#include "formats/magic.h"

static bool is_png(Bytes encoded)
{
    return bytes_start_with(encoded, "\x89PNG\r\n\x1a\n");
}

bool image_recognise(Bytes encoded)
{
    return is_png(encoded) || bytes_start_with(encoded, "\xff\xd8\xff");
}

bool image_has_suffix(Bytes name)
{
    static const char *const suffixes[] = {".png", ".jpg", ".jpeg"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (name.size > length &&
            strncasecmp((const char *)name.data + name.size - length, suffixes[i], length) == 0)
            return true;
    }
    return false;
}

bool image_read(MemoryPool *pool, const char *path, Bytes *encoded, Error *error)
{
    struct stat info; /* opening a pipe would wait for ever */
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return fail(error, STATUS_DATA, "%s is not a regular file", path);
    return file_read(pool, path, MAX_IMAGE_BYTES, STATUS_DATA, encoded, error);
}

bool image_decode(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image, Error *error)
{
    *image = (Image){0};
    if (image_recognise(encoded))
        return (is_png(encoded) ? image_decode_png : image_decode_jpeg)(pool, encoded, request,
                                                                        image, error);
    if (!encoded.size)
        return fail(error, STATUS_DATA, "the image is empty");
    const char *impostor = bytes_impostor(encoded);
    return fail(error, STATUS_DATA, "the image is %s",
                impostor ? impostor : "neither PNG nor JPEG");
}

bool image_allocate(MemoryPool *pool, ImageRequest request, Image *image, Error *error)
{
    size_t pixels = size_mul(image->height, image->width);
    if (pixels > MAX_IMAGE_PIXELS)
        return fail(error, STATUS_DATA,
                    "the image has %zu x %zu pixels, and the limit is %s in all", image->height,
                    image->width, format_count(MAX_IMAGE_PIXELS).text);
    image->channels = request.channels               ? request.channels
                      : request.values == 3 * pixels ? 3
                      : request.values == 4 * pixels ? 4
                                                     : 1;
    size_t bytes = pixels * image->channels * (image->is_deep ? 2 : 1);
    image->pixels = pool_alloc_large(pool, bytes, "an image", error);
    return image->pixels;
}

/* An output pixel lies `weight` of the way from one input pixel to the next. */
typedef struct Tap {
    size_t low, high;
    float weight;
} Tap;

static Tap tap_at(size_t index, size_t from, size_t to, bool nearest)
{
    float centre = ((float)index + 0.5F) * ((float)from / (float)to);
    if (nearest)
        return (Tap){size_min((size_t)centre, from - 1), 0, 0};
    float at = centre - 0.5F, below = floorf(at);
    return (Tap){size_min((size_t)fmaxf(below, 0), from - 1),
                 size_min((size_t)fmaxf(ceilf(at), 0), from - 1), at - below};
}

static inline float pixel_at(const Image *image, size_t index)
{
    return image->is_deep ? (float)((const uint16_t *)image->pixels)[index]
                          : (float)((const uint8_t *)image->pixels)[index];
}

static void resize_row(const Image *image, Tap y, const Tap *columns, size_t width, float *out)
{
    size_t channels = image->channels, stride = image->width * channels;
    for (const Tap *x = columns; x < columns + width; x++) {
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
    Tap *columns = memory_new(width, sizeof *columns);
    for (size_t x = 0; x < width; x++)
        columns[x] = tap_at(x, image->width, width, nearest);
    for (size_t y = 0; y < height; y++, out += width * image->channels)
        resize_row(image, tap_at(y, image->height, height, nearest), columns, width, out);
    free(columns);
}
