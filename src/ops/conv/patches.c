#include "ops/conv/patches.h"

#include <string.h>

static size_t padded_extent(WindowAxis axis)
{
    return size_max(axis.before + axis.in, window_reach(axis));
}

size_t conv_padded_size(ConvShape shape)
{
    size_t pixels = size_mul(padded_extent(shape.down), padded_extent(shape.across));
    return size_mul(pixels, shape.channels);
}

static const uint32_t *list_places(MemoryPool *pool, const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    uint32_t *places = pool_alloc(pool, patches->places, sizeof *places), *next = places;
    for (size_t i = 0; i < shape->down.out; i++) {
        for (size_t j = 0; j < shape->across.out; j++) {
            size_t row = i * shape->down.stride, column = j * shape->across.stride;
            *next++ = (uint32_t)((row * patches->padded_width + column) * shape->channels);
        }
    }
    return places;
}

static const uint32_t *list_taps(MemoryPool *pool, const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    uint32_t *taps = pool_alloc(pool, patches->depth, sizeof *taps), *next = taps;
    for (size_t i = 0; i < shape->down.size; i += shape->dilation[0])
        for (size_t j = 0; j < shape->across.size; j += shape->dilation[1])
            for (size_t channel = 0; channel < shape->channels; channel++)
                *next++ = (uint32_t)((i * patches->padded_width + j) * shape->channels + channel);
    return taps;
}

const Patches *patches_new(MemoryPool *pool, ConvShape shape)
{
    size_t height = (shape.down.size - 1) / shape.dilation[0] + 1;
    size_t width = (shape.across.size - 1) / shape.dilation[1] + 1;
    Patches *patches = POOL_NEW(pool, Patches);
    *patches = (Patches){
        .shape = shape,
        .padded_height = padded_extent(shape.down),
        .padded_width = padded_extent(shape.across),
        .places = shape.down.out * shape.across.out,
        .depth = height * width * shape.channels,
        .run = shape.dilation[1] == 1 ? width * shape.channels : shape.channels,
    };
    patches->runs = patches->depth / patches->run;
    patches->place = list_places(pool, patches);
    patches->tap = list_taps(pool, patches);
    return patches;
}

size_t patches_scratch(const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    if (patches->padded_height == shape->down.in && patches->padded_width == shape->across.in)
        return 0;
    return patches->padded_height * patches->padded_width * shape->channels;
}

/* The image's own rows within a padded one. */
static Matrix inside_padding(const Patches *patches, float *padded)
{
    const ConvShape *shape = &patches->shape;
    size_t stride = patches->padded_width * shape->channels;
    size_t corner = shape->down.before * stride + shape->across.before * shape->channels;
    return (Matrix){.data = padded + corner,
                    .rows = shape->down.in,
                    .columns = shape->across.in * shape->channels,
                    .stride = stride};
}

const float *patches_pad(const Patches *patches, const float *image, float *scratch)
{
    size_t size = patches_scratch(patches);
    if (!size)
        return image;
    memset(scratch, 0, size * sizeof *scratch);
    Matrix inside = inside_padding(patches, scratch);
    for (size_t i = 0; i < inside.rows; i++)
        memcpy(matrix_row(inside, i), image + i * inside.columns, inside.columns * sizeof *image);
    return scratch;
}

float *patches_sum_begin(const Patches *patches, float *image, float *scratch)
{
    float *sum = patches_scratch(patches) ? scratch : image;
    memset(sum, 0, conv_padded_size(patches->shape) * sizeof *sum);
    return sum;
}

void patches_sum_end(const Patches *patches, float *image, float *scratch)
{
    if (!patches_scratch(patches))
        return;
    Matrix inside = inside_padding(patches, scratch);
    for (size_t i = 0; i < inside.rows; i++)
        memcpy(image + i * inside.columns, matrix_row(inside, i), inside.columns * sizeof *image);
}
