/* PNG and JPEG, decoded to the pixels that TensorFlow gives. Any thread may use these. Failures do
 * not name the file. */
#pragma once

#include "formats/bytes.h"

enum { MAX_IMAGE_PIXELS = 1 << 26, MAX_IMAGE_BYTES = 256 << 20 };

typedef enum PaletteUse {
    PALETTE_LOOKED_UP,
    PALETTE_INDICES,            /* also grey of under 8 bits stays as it is stored */
    PALETTE_INDICES_IF_COLOURED /* shades of grey are looked up, since they are values themselves */
} PaletteUse;

typedef struct ImageRequest {
    size_t channels; /* 1, 3 or 4; or 0 for as many as give `values` in all */
    size_t values;
    bool keeps_depth;   /* 16 bits stay 16 */
    PaletteUse palette; /* where one channel is asked for */
    bool turns_upright; /* by the EXIF orientation */
    bool
        ignores_colour; /* IMAGE_LOST_COLOUR is not needed, which spares decoding a JPEG's chroma */
} ImageRequest;

/* How decoded pixels differ from the picture in the file. A conversion that could be undone, as of
 * an opaque alpha channel or of grey that was saved as RGB, loses nothing. */
typedef enum ImageChange {
    IMAGE_LOST_DEPTH = 1 << 0,
    IMAGE_LOST_COLOUR = 1 << 1,
    IMAGE_LOST_ALPHA = 1 << 2,
    IMAGE_LOST_ORIENTATION = 1 << 3,
    IMAGE_REPEATED_GREY = 1 << 4, /* the file's one channel fills three */
    IMAGE_KEPT_INDICES = 1 << 5,  /* of a palette */
} ImageChange;

typedef struct Image {
    size_t height, width, channels;
    bool is_deep; /* uint16_t rather than uint8_t */
    void *pixels;
    bool is_bilevel;  /* its file has one bit of grey a pixel */
    Bytes palette;    /* red, green and blue for each index, if the pixels are indices */
    unsigned changes; /* a set of ImageChange */
} Image;

/* Of one channel of one pixel. */
static inline size_t image_value_size(const Image *image)
{
    return image->is_deep ? sizeof(uint16_t) : sizeof(uint8_t);
}

bool image_recognise(Bytes encoded);

/* Whether a file name ends as that of a PNG or a JPEG, in any case. */
bool image_has_suffix(Bytes name);

/* The content of an image file. A failure names it. */
bool image_read(MemoryPool *pool, const char *path, Bytes *encoded, Error *error);

/* The pixels are in `pool`. */
bool image_decode(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                  Error *error);

/* The file of an image with 1, 3 or 4 channels. Bilevel pixels must be 0 or 1. */
Bytes image_encode_png(MemoryPool *pool, const Image *image);

/* tf.image.resize, without antialiasing: bilinear, or else from the nearest pixel. */
void image_resize(const Image *image, size_t height, size_t width, bool nearest, float *out);
