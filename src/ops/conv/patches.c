#include "ops/conv/patches.h"

#include <string.h>

#include "graph/cost.h"
#include "ops/shape/pad.h"

static size_t padded_extent(WindowAxis axis)
{
    return size_max(axis.before + axis.in, window_reach(axis));
}

size_t conv_padded_size(ConvShape shape)
{
    size_t pixels = size_mul(padded_extent(shape.down), padded_extent(shape.across));
    return size_mul(pixels, shape.channels);
}

void patches_repeat_for_group(const Patches *patches, uint32_t *table, size_t stride)
{
    for (size_t i = patches->places; i < patches->group * patches->places; i++)
        table[i] = table[i - patches->places] + (uint32_t)stride;
}

static const uint32_t *list_places(MemoryPool *pool, const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    uint32_t *places = pool_alloc(pool, patches->group * patches->places, sizeof *places);
    uint32_t *next = places;
    for (size_t i = 0; i < shape->down.out; i++) {
        for (size_t j = 0; j < shape->across.out; j++) {
            size_t row = i * shape->down.stride, column = j * shape->across.stride;
            *next++ = (uint32_t)((row * patches->padded_width + column) * shape->channels);
        }
    }
    patches_repeat_for_group(patches, places, conv_padded_size(*shape));
    return places;
}

static const uint32_t *list_taps(MemoryPool *pool, const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    uint32_t *taps = pool_alloc(pool, patches->depth, sizeof *taps), *next = taps;
    for (size_t i = 0; i < shape->down.size; i += shape->dilation[0])
        for (size_t j = 0; j < shape->across.size; j += shape->dilation[1])
            for (size_t channel = 0; channel < shape->channels / shape->groups; channel++)
                *next++ = (uint32_t)((i * patches->padded_width + j) * shape->channels + channel);
    return taps;
}

const Patches *patches_new(const Graph *graph, ConvShape shape)
{
    MemoryPool *pool = graph->pool;
    size_t height = (shape.down.size - 1) / shape.dilation[0] + 1;
    size_t width = (shape.across.size - 1) / shape.dilation[1] + 1;
    size_t channels = shape.channels / shape.groups;
    Patches *patches = POOL_NEW(pool, Patches);
    *patches = (Patches){
        .shape = shape,
        .padded_height = padded_extent(shape.down),
        .padded_width = padded_extent(shape.across),
        .places = shape.down.out * shape.across.out,
        .depth = height * width * channels,
        .run = shape.dilation[1] == 1 && shape.groups == 1 ? width * channels : channels,
    };
    patches->runs = patches->depth / patches->run;
    patches->group = cost_conv_group(graph, patches->places, conv_padded_size(shape));
    patches->place = list_places(pool, patches);
    patches->tap = list_taps(pool, patches);
    return patches;
}

size_t patches_scratch(const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    if (patches->padded_height == shape->down.in && patches->padded_width == shape->across.in)
        return 0;
    return patches->group * conv_padded_size(*shape);
}

static Inset inside_padding(const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    return (Inset){.inner = conv_image_shape(*shape, 3),
                   .outer = SHAPE(patches->padded_height, patches->padded_width, shape->channels),
                   .top = shape->down.before,
                   .left = shape->across.before};
}

/* Rows [first, end) of one padded image. */
static void pad_rows(const Patches *patches, float *padded, const float *image, size_t first,
                     size_t end)
{
    Inset inset = inside_padding(patches);
    size_t own_first = size_min(size_max(first, inset.top) - inset.top, inset.inner.dims[0]);
    size_t own_end = size_min(size_max(end, inset.top) - inset.top, inset.inner.dims[0]);
    image += own_first * inset.inner.dims[1] * inset.inner.dims[2];
    padded += first * inset.outer.dims[1] * inset.outer.dims[2];
    inset.top = size_max(first, inset.top) - first;
    inset.inner.dims[0] = own_end - own_first;
    inset.outer.dims[0] = end - first;
    inset_pad(&inset, padded, image);
}

const float *patches_pad(const Patches *patches, Matrix images, Span places, float *scratch)
{
    if (!patches_scratch(patches))
        return images.data;
    const size_t height = patches->padded_height;
    const size_t width = patches->padded_width * patches->shape.channels;
    size_t first = patches->place[places.first] / width;
    size_t end = patches->place[span_end(places) - 1] / width + patches->shape.down.size;
    for (size_t i = first / height, top = i * height; top < end; i++, top += height)
        pad_rows(patches, scratch + top * width, matrix_row(images, i), size_max(first, top) - top,
                 size_min(end - top, height));
    return scratch;
}

float *patches_sum_begin(const Patches *patches, Matrix images, float *scratch)
{
    float *sums = patches_scratch(patches) ? scratch : images.data;
    memset(sums, 0, images.rows * conv_padded_size(patches->shape) * sizeof *sums);
    return sums;
}

void patches_sum_end(const Patches *patches, Matrix images, float *scratch)
{
    if (!patches_scratch(patches))
        return;
    Inset inset = inside_padding(patches);
    size_t size = conv_padded_size(patches->shape);
    for (size_t i = 0; i < images.rows; i++)
        inset_crop(&inset, matrix_row(images, i), scratch + i * size);
}
