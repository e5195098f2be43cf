#include "report/pictures/strips.h"

#include <math.h>

#include "report/pictures/gallery.h"

enum { GAP = 6, MARGIN = 12, SMALL_SIDE = 192, MIN_COLUMN = 11 * LETTER_WIDTH }; /* in pixels */
enum { MAX_DRAWN_WIDTH = 2 * STRIP_MAX_SIDE };

Shape strip_tile_shape(Shape image)
{
    size_t skip = divide_up(size_max(image.dims[0], image.dims[1]), STRIP_MAX_SIDE);
    return SHAPE(divide_up(image.dims[0], skip), divide_up(image.dims[1], skip),
                 size_min(image.dims[2], STRIP_MAX_CHANNELS));
}

/* The pixel of an image of shape `from` that is nearest to (row, column) of one of shape `to`. */
static const float *nearest(const float *values, Shape from, Shape to, size_t row, size_t column)
{
    size_t y = row * from.dims[0] / to.dims[0], x = column * from.dims[1] / to.dims[1];
    return &values[(y * from.dims[1] + x) * from.dims[2]];
}

void strip_tile_fill(float *tile, Shape image, const float *values)
{
    Shape shape = strip_tile_shape(image);
    for (size_t row = 0; row < shape.dims[0]; row++)
        for (size_t column = 0; column < shape.dims[1]; column++, tile += shape.dims[2])
            memcpy(tile, nearest(values, image, shape, row, column), shape.dims[2] * sizeof *tile);
}

static ValueRange range_of_tiles(const Strips *strips, size_t tile)
{
    float ends[2 * STRIPS_MAX] = {0};
    for (size_t i = 0; i < strips->count; i++) {
        const float *values = strips->items[i].tiles[tile];
        ValueRange range = value_extremes(values, shape_size(strips->shapes[tile]), 1);
        ends[2 * i] = range.low;
        ends[2 * i + 1] = range.high;
    }
    ValueRange range = gallery_range(ends, 2 * strips->count);
    if (range.low < range.high)
        return range;
    return (ValueRange){fminf(range.low, 0), range.high > 0 ? range.high : 1};
}

ValueRange strips_range(const Strips *strips, size_t tile)
{
    if (tile >= TILE_INPUTS)
        return range_of_tiles(strips, tile);
    return strips->has_probabilities ? (ValueRange){0, 1} : range_of_tiles(strips, TILE_TARGET);
}

ShortText strip_caption(const Strips *strips, size_t index)
{
    const Strip *strip = &strips->items[index];
    return short_printf("sample %zu, %s %.4g", strip->sample, strips->error_name, strip->error);
}

static uint8_t intensity(double share)
{
    return share > 0 ? (uint8_t)lround(255 * fmin(share, 1)) : 0;
}

/* Class 0 is black. The hues of the others lie a golden angle apart, which keeps them distinct. */
static Color class_color(float class)
{
    if (class == 0)
        return (Color){0};
    double hue = (class - 1) * M_PI * (3 - sqrt(5)), third = 2 * M_PI / 3;
    return (Color){.red = intensity(0.55 + 0.45 * cos(hue)),
                   .green = intensity(0.55 + 0.45 * cos(hue - third)),
                   .blue = intensity(0.55 + 0.45 * cos(hue + third))};
}

static Color value_color(const float *pixel, size_t channels, ValueRange range)
{
    uint8_t levels[STRIP_MAX_CHANNELS] = {0};
    for (size_t i = 0; i < channels; i++)
        levels[i] = intensity(((double)pixel[i] - range.low) / ((double)range.high - range.low));
    if (channels == 1)
        return (Color){levels[0], levels[0], levels[0]};
    return (Color){levels[0], levels[1], levels[2]};
}

/* The target is enlarged by a whole factor, and the other tiles take its height. */
static Shape drawn_shape(const Strips *strips, size_t tile)
{
    Shape target = strips->shapes[TILE_TARGET], own = strips->shapes[tile];
    size_t zoom = size_max(SMALL_SIDE / size_max(target.dims[0], target.dims[1]), 1);
    size_t height = target.dims[0] * zoom, width = divide_up(own.dims[1] * height, own.dims[0]);
    return SHAPE(height, size_min(width, MAX_DRAWN_WIDTH));
}

/* The tile that stands at a place from the left: the inputs come first. */
static size_t tile_at(const Strips *strips, size_t place)
{
    return (place + TILE_INPUTS) % strips->tile_count;
}

static size_t left_of(const Strips *strips, size_t place)
{
    size_t left = 0;
    for (size_t i = 0; i < place; i++)
        left += size_max(drawn_shape(strips, tile_at(strips, i)).dims[1], MIN_COLUMN) + GAP;
    return left;
}

/* With a pixel for each of the tile's. */
static Picture color_tile(MemoryPool *pool, const Strips *strips, size_t index, size_t tile)
{
    Shape shape = strips->shapes[tile];
    ValueRange range = strips_range(strips, tile);
    bool has_classes = strips->has_classes && tile < TILE_INPUTS;
    Picture picture = picture_new(pool, shape.dims[1], shape.dims[0]);
    const float *pixel = strips->items[index].tiles[tile];
    for (size_t i = 0; i < picture.width * picture.height; i++, pixel += shape.dims[2])
        picture.pixels[i] =
            has_classes ? class_color(*pixel) : value_color(pixel, shape.dims[2], range);
    return picture;
}

static void paste_resized(Picture picture, size_t left, Picture tile, size_t width)
{
    size_t columns[MAX_DRAWN_WIDTH];
    for (size_t x = 0; x < width; x++)
        columns[x] = x * tile.width / width;
    for (size_t y = 0; y < picture.height; y++) {
        const Color *line = &tile.pixels[y * tile.height / picture.height * tile.width];
        for (size_t x = 0; x < width; x++)
            picture.pixels[y * picture.width + left + x] = line[columns[x]];
    }
}

Picture strip_picture(MemoryPool *pool, const Strips *strips, size_t index)
{
    Picture picture = picture_new(pool, left_of(strips, strips->tile_count) - GAP,
                                  drawn_shape(strips, TILE_TARGET).dims[0]);
    picture_fill(picture, 0, 0, picture.width, picture.height, COLOR_FAINT);
    for (size_t place = 0; place < strips->tile_count; place++) {
        size_t tile = tile_at(strips, place);
        paste_resized(picture, left_of(strips, place), color_tile(pool, strips, index, tile),
                      drawn_shape(strips, tile).dims[1]);
    }
    return picture;
}

static void write_headings(Picture picture, const Strips *strips)
{
    static const char *const headings[] = {
        [TILE_TARGET] = "target", [TILE_PREDICTION] = "prediction", [TILE_INPUTS] = "input"};
    for (size_t place = 0; place < strips->tile_count; place++)
        picture_write(picture, MARGIN + left_of(strips, place), MARGIN,
                      headings[size_min(tile_at(strips, place), TILE_INPUTS)], COLOR_INK);
}

Picture strips_picture(MemoryPool *pool, const Strips *strips)
{
    enum { MIN_WIDTH = 36 * LETTER_WIDTH, LINE = LETTER_HEIGHT + 2, TOP = MARGIN + LINE + GAP };
    if (!strips->count)
        return (Picture){0};
    size_t width = size_max(left_of(strips, strips->tile_count) - GAP, MIN_WIDTH);
    size_t height = drawn_shape(strips, TILE_TARGET).dims[0];
    size_t lines = strips->items[0].file ? 2 : 1, down = height + lines * LINE + MARGIN;
    Picture picture = picture_new(pool, MARGIN + width + MARGIN, TOP + strips->count * down);
    write_headings(picture, strips);
    for (size_t i = 0; i < strips->count; i++) {
        MemoryPool scratch = {0};
        size_t y = TOP + i * down;
        picture_paste(picture, MARGIN, y, strip_picture(&scratch, strips, i));
        y += height + 2;
        picture_write(picture, MARGIN, y, strip_caption(strips, i).text, COLOR_INK);
        const char *file = strips->items[i].file;
        if (file)
            picture_write(picture, MARGIN, y + LINE,
                          picture_fit_path(&scratch, file, width / LETTER_WIDTH), COLOR_BLUE);
        pool_free(&scratch);
    }
    return picture;
}
