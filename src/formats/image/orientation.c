/* Cameras store a picture as their sensor saw it, with an EXIF tag that says how to turn it. */
#include <libexif/exif-data.h>
#include <stdlib.h>

#include "formats/image/codec.h"

enum { UPRIGHT = 1, LAST_ORIENTATION = 8 };

/* Where the stored picture has the upright one's pixel: first swap the axes, then mirror. */
static const struct {
    bool swaps_axes, mirrors_x, mirrors_y;
} turns[LAST_ORIENTATION + 1] = {
    [2] = {.mirrors_x = true},
    [3] = {.mirrors_x = true, .mirrors_y = true},
    [4] = {.mirrors_y = true},
    [5] = {.swaps_axes = true},
    [6] = {.swaps_axes = true, .mirrors_y = true},
    [7] = {.swaps_axes = true, .mirrors_x = true, .mirrors_y = true},
    [8] = {.swaps_axes = true, .mirrors_x = true},
};

/* libexif would take a lack of memory for the lack of a tag. */
static void *allocate(ExifLong size)
{
    return memory_new(size, 1);
}

static void *reallocate(void *memory, ExifLong size)
{
    return memory_resize(memory, size, 1);
}

/* A tag that is damaged counts as none, as it does in viewers. */
static unsigned read_orientation(MemoryPool *pool, Bytes exif)
{
    size_t size = sizeof EXIF_SIGNATURE + exif.size;
    unsigned char *block = pool_alloc(pool, size, 1);
    memcpy(mempcpy(block, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE), exif.data, exif.size);

    ExifMem *memory = exif_mem_new(allocate, reallocate, free);
    ExifData *data = exif_data_new_mem(memory);
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, block, (unsigned)size);
    const ExifEntry *tag = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    unsigned orientation = UPRIGHT;
    if (tag && tag->format == EXIF_FORMAT_SHORT && tag->size >= sizeof(ExifShort))
        orientation = exif_get_short(tag->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
    exif_mem_unref(memory);
    return orientation >= UPRIGHT && orientation <= LAST_ORIENTATION ? orientation : UPRIGHT;
}

static void copy_turned(const Image *stored, unsigned orientation, const Image *upright)
{
    size_t size = stored->channels * image_value_size(stored);
    const char *pixels = stored->pixels;
    char *out = upright->pixels;
    for (size_t row = 0; row < upright->height; row++) {
        for (size_t column = 0; column < upright->width; column++) {
            size_t y = turns[orientation].swaps_axes ? column : row;
            size_t x = turns[orientation].swaps_axes ? row : column;
            if (turns[orientation].mirrors_y)
                y = stored->height - 1 - y;
            if (turns[orientation].mirrors_x)
                x = stored->width - 1 - x;
            out = mempcpy(out, pixels + (y * stored->width + x) * size, size);
        }
    }
}

bool image_orient(MemoryPool *pool, Bytes exif, ImageRequest request, Image *image, Error *error)
{
    unsigned orientation = read_orientation(pool, exif);
    if (orientation == UPRIGHT)
        return true;
    if (!request.turns_upright) {
        image->changes |= IMAGE_LOST_ORIENTATION;
        return true;
    }
    const Image stored = *image;
    if (turns[orientation].swaps_axes) {
        image->height = stored.width;
        image->width = stored.height;
    }
    if (!image_allocate(pool, image, error))
        return false;
    copy_turned(&stored, orientation, image);
    return true;
}
