/* The decoders that image_decode chooses from, and what they share. */
#pragma once

#include "formats/image/image.h"

enum { CHANNELS_GREY = 1, CHANNELS_RGB = 3, CHANNELS_RGBA = 4 };

/* What precedes an EXIF block in a JPEG. With the zero that ends it, it has six bytes. */
#define EXIF_SIGNATURE "Exif\0"

/* Each leaves the pixels as they are stored, and sets *exif to the file's EXIF block, if any,
 * from its TIFF header on. */
bool image_decode_png(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                      Bytes *exif, Error *error);
bool image_decode_jpeg(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                       Bytes *exif, Error *error);

/* Both are for an image that has its height and width. The first refuses one that is too large. */
bool image_check_size(const Image *image, Error *error);
size_t image_choose_channels(ImageRequest request, const Image *image);

/* Gives an image that has its shape and depth its memory. */
bool image_allocate(MemoryPool *pool, Image *image, Error *error);

/* Both work in place, and add to image->changes if they lose anything. Alpha is the last channel.
 */
void image_drop_alpha(Image *image);
void image_drop_low_bytes(Image *image);

/* Obeys the orientation in `exif` if the request says so, or else adds its loss to the changes. */
bool image_orient(MemoryPool *pool, Bytes exif, ImageRequest request, Image *image, Error *error);
