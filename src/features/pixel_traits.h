/* How the files of a target that may be an image stored it, so that predictions can be written in
 * the same way. It is a part of the record in decoding.h. */
#pragma once

#include "base/os/file.h"
#include "base/text/json.h"
#include "spec/tree.h"

/* What is not known is zero. */
typedef struct PixelTraits {
    size_t bits;          /* 1, 8 or 16, if the values were whole numbers that a PNG can hold */
    float low, high;      /* if they were not: the least and the greatest, in the file's units */
    size_t height, width; /* of image files, after any `resize` */
    Bytes palette;        /* red, green and blue for each index, if the values were indices */
} PixelTraits;

static inline bool pixel_traits_are_known(const PixelTraits *traits)
{
    return traits->bits || traits->low < traits->high;
}

/* Adds "pixels" to a port's object, unless nothing is known. */
void pixel_traits_put(json_t *port, const PixelTraits *traits);

/* Reads the value of "pixels", which may be null. */
PixelTraits pixel_traits_read(MemoryPool *pool, const Tree *pixels);
