#include "report/pictures/gallery.h"

#include <math.h>

#include "report/pictures/traces.h"

enum {
    GAP = 4,         /* pixels between tiles */
    GRID_SIDE = 900, /* pixels that a grid may take each way */
    MIN_TILES = 4,   /* a grid with fewer each way does not get larger ones */
    MAX_UNITS = 64,
    MIN_FLAT_SIDE = 8, /* a smaller square number of features is taken for chance */
    MIN_PHOTO_WIDTH = 24,
};

/* Values to be shown as one image, wherever they lie. */
typedef struct GalleryPlane {
    const float *values;
    size_t height, width, channels;
    size_t stride; /* from one value to the next, in [height, width, channels] order */
    bool in_color;
    bool is_signed; /* white at the middle of the range, in place of grey */
    ValueRange range;
} GalleryPlane;

/* [96, 7] and [500, 40] are sequences, but [28, 28] and [112, 92] are grey images. */
static bool is_sequence(Shape sample)
{
    size_t steps = sample.dims[0], channels = sample.dims[1];
    return sample.rank == 2 && steps > channels &&
           (channels < MIN_PHOTO_WIDTH || steps > 2 * channels);
}

Shape gallery_shown_shape(Shape sample)
{
    size_t size = shape_size(sample), side = (size_t)llround(sqrt((double)size));
    if (sample.rank == 1 && side >= MIN_FLAT_SIDE && side * side == size)
        return SHAPE(side, side, 1);
    if (is_sequence(sample))
        return sample;
    if ((sample.rank == 2 || sample.rank == 3) && size && sample.dims[0] > 1 && sample.dims[1] > 1)
        return SHAPE(sample.dims[0], sample.dims[1], sample.rank == 3 ? sample.dims[2] : 1);
    return (Shape){0};
}

ValueRange gallery_range(const float *values, size_t count)
{
    ValueRange range = value_extremes(values, count, 1);
    if (range.low >= 0 && range.high > 0.5F && range.high <= 1)
        return (ValueRange){0, 1};
    if (range.low >= 0 && range.high > 127 && range.high <= 255)
        return (ValueRange){0, 255};
    return range;
}

static ValueRange around_zero(const float *values, size_t count, size_t stride)
{
    ValueRange range = value_extremes(values, count, stride);
    float reach = fmaxf(-range.low, range.high);
    return reach > 0 ? (ValueRange){-reach, reach} : (ValueRange){-1, 1};
}

static double level(const GalleryPlane *plane, size_t pixel, size_t channel)
{
    double value = plane->values[(pixel * plane->channels + channel) * plane->stride];
    return (value - plane->range.low) / ((double)plane->range.high - plane->range.low);
}

static uint8_t intensity(double share)
{
    return share > 0 ? (uint8_t)lround(255 * fmin(share, 1)) : 0;
}

static Color color_at(const GalleryPlane *plane, size_t pixel)
{
    double first = level(plane, pixel, 0);
    if (plane->in_color)
        return (Color){intensity(first), intensity(level(plane, pixel, 1)),
                       intensity(level(plane, pixel, 2))};
    if (plane->is_signed)
        return color_blend(COLOR_PAPER, first < 0.5 ? COLOR_BLUE : COLOR_RED, fabs(2 * first - 1));
    return (Color){intensity(first), intensity(first), intensity(first)};
}

static Picture draw(MemoryPool *pool, const GalleryPlane *plane, size_t side)
{
    size_t longest = size_max(plane->height, plane->width);
    size_t zoom = size_max(side / longest, 1), skip = divide_up(longest, side);
    size_t rows = divide_up(plane->height, skip), columns = divide_up(plane->width, skip);
    Picture picture = picture_new(pool, columns * zoom, rows * zoom);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            picture_fill(picture, column * zoom, row * zoom, zoom, zoom,
                         color_at(plane, (row * plane->width + column) * skip));
    return picture;
}

static size_t tile_side(size_t count, size_t columns)
{
    size_t rows = divide_up(count, columns);
    return GRID_SIDE / size_max(size_max(columns, rows), MIN_TILES) - GAP;
}

/* A grid of tiles that are all of one size. */
static Picture arrange(MemoryPool *pool, const Picture *tiles, size_t count, size_t columns)
{
    size_t across = tiles[0].width + GAP, down = tiles[0].height + GAP;
    Picture grid =
        picture_new(pool, columns * across + GAP, divide_up(count, columns) * down + GAP);
    picture_fill(grid, 0, 0, grid.width, grid.height, color_blend(COLOR_PAPER, COLOR_INK, 0.55));
    for (size_t i = 0; i < count; i++)
        picture_paste(grid, GAP + i % columns * across, GAP + i / columns * down, tiles[i]);
    return grid;
}

static Picture draw_grid(MemoryPool *pool, const GalleryPlane *planes, size_t count, size_t columns)
{
    MemoryPool scratch = {0};
    Picture *tiles = pool_alloc(&scratch, count, sizeof *tiles);
    for (size_t i = 0; i < count; i++)
        tiles[i] = draw(&scratch, &planes[i], tile_side(count, columns));
    Picture grid = arrange(pool, tiles, count, columns);
    pool_free(&scratch);
    return grid;
}

static size_t square_columns(size_t count)
{
    return (size_t)ceil(sqrt((double)count));
}

static GalleryPlane image_plane(const float *values, Shape image, size_t stride, ValueRange range)
{
    size_t channels = image.dims[2];
    return (GalleryPlane){
        .values = values,
        .height = image.dims[0],
        .width = image.dims[1],
        .channels = channels,
        .stride = stride,
        .in_color = channels == 3 || channels == 4,
        .range = range,
    };
}

Picture gallery_sample(MemoryPool *pool, const float *values, Shape sample, ValueRange range,
                       size_t side)
{
    Shape image = gallery_shown_shape(sample);
    if (!image.rank)
        return (Picture){0};
    if (image.rank == 2)
        return traces_draw(pool, values, image, side);
    GalleryPlane plane = image_plane(values, image, 1, range);
    return draw(pool, &plane, side);
}

static Picture draw_sequences(MemoryPool *pool, const float *values, size_t count, Shape sequence)
{
    MemoryPool scratch = {0};
    Picture tiles[GALLERY_MAX_SAMPLES];
    size_t columns = square_columns(count), side = tile_side(count, columns);
    for (size_t i = 0; i < count; i++)
        tiles[i] = traces_draw(&scratch, values + i * shape_size(sequence), sequence, side);
    Picture grid = arrange(pool, tiles, count, columns);
    pool_free(&scratch);
    return grid;
}

Picture gallery_samples(MemoryPool *pool, const float *values, size_t count, Shape sample)
{
    Shape image = gallery_shown_shape(sample);
    if (!image.rank || !count)
        return (Picture){0};
    count = size_min(count, GALLERY_MAX_SAMPLES);
    if (image.rank == 2)
        return draw_sequences(pool, values, count, image);
    ValueRange range = gallery_range(values, count * shape_size(image));
    GalleryPlane planes[GALLERY_MAX_SAMPLES];
    for (size_t i = 0; i < count; i++)
        planes[i] = image_plane(values + i * shape_size(image), image, 1, range);
    return draw_grid(pool, planes, count, square_columns(count));
}

/* The kernel is [image..., units]. Each unit has its own scale, or a few would hide the rest. */
static Picture draw_units(MemoryPool *pool, const float *values, Shape image, size_t units)
{
    GalleryPlane planes[MAX_UNITS];
    size_t count = size_min(units, MAX_UNITS);
    for (size_t i = 0; i < count; i++) {
        planes[i] = image_plane(values + i, image, units,
                                around_zero(values + i, shape_size(image), units));
        planes[i].is_signed = true;
    }
    return draw_grid(pool, planes, count, square_columns(count));
}

/* A row of tiles for each input channel, and a column for each filter. */
static Picture draw_channels(MemoryPool *pool, const float *values, Shape kernel)
{
    enum { MAX_EACH_WAY = 16 };
    size_t inputs = kernel.dims[2], filters = kernel.dims[3];
    size_t rows = size_min(inputs, MAX_EACH_WAY), columns = size_min(filters, MAX_EACH_WAY);
    ValueRange range = around_zero(values, shape_size(kernel), 1);
    GalleryPlane planes[MAX_EACH_WAY * MAX_EACH_WAY];
    for (size_t i = 0; i < rows * columns; i++)
        planes[i] = (GalleryPlane){
            .values = values + i / columns * filters + i % columns,
            .height = kernel.dims[0],
            .width = kernel.dims[1],
            .channels = 1,
            .stride = inputs * filters,
            .is_signed = true,
            .range = range,
        };
    return draw_grid(pool, planes, rows * columns, columns);
}

Picture gallery_kernel(MemoryPool *pool, const float *values, Shape kernel, Shape image)
{
    if (kernel.rank < 2 || kernel.rank > 4 || !shape_size(kernel))
        return (Picture){0};
    if (kernel.rank == 4 && (kernel.dims[2] == 1 || kernel.dims[2] == 3))
        return draw_units(pool, values, shape_without_last(kernel), kernel.dims[3]);
    if (kernel.rank == 4)
        return draw_channels(pool, values, kernel);
    if (kernel.rank == 3)
        return draw_units(pool, values, shape_with_last(kernel, 1), kernel.dims[2]);
    image = gallery_shown_shape(image);
    if (image.rank == 3 && shape_size(image) == kernel.dims[0])
        return draw_units(pool, values, image, kernel.dims[1]);
    GalleryPlane matrix = {
        .values = values,
        .height = kernel.dims[0],
        .width = kernel.dims[1],
        .channels = 1,
        .stride = 1,
        .is_signed = true,
        .range = around_zero(values, shape_size(kernel), 1),
    };
    return draw(pool, &matrix, GRID_SIDE);
}
