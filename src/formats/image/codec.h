/* The decoders that image_decode chooses from, and what they share. */
#pragma once

#include "formats/image/image.h"

enum { CHANNELS_GREY = 1, CHANNELS_RGB = 3, CHANNELS_RGBA = 4 };

bool image_decode_png(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                      Error *error);
bool image_decode_jpeg(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                       Error *error);

/* Takes an image with its height, width and depth, refuses it if it is too large, and gives it its
 * channels and memory. */
bool image_allocate(MemoryPool *pool, ImageRequest request, Image *image, Error *error);
