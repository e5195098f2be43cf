/* From a model's image to the pixels of a file like those of its targets. */
#pragma once

#include "features/image_form.h"
#include "formats/image/image.h"

/* Zero is that of a layer that is no image. */
typedef struct ImageCoding {
    ImageForm form;
    size_t bits;       /* 1, 8 or 16 */
    Units units;       /* a pixel p stands for the model's p * scale + offset */
    bool is_stretched; /* the targets were numbers that no PNG holds, so the units are new */
    bool transposed;
    Bytes palette;
} ImageCoding;

ImageCoding image_coding_new(MemoryPool *pool, ImageForm form, const Decoding *decoding);

/* How many files a sample takes: one, or one a channel if they are neither grey nor colours. */
size_t image_coding_planes(const ImageCoding *coding);

/* One of those files' images, from what image_form_read gave. It adds to *far_out the number of
 * values that were cut off from more than the whole range away. */
Image image_coding_apply(MemoryPool *pool, const ImageCoding *coding, const float *pixels,
                         size_t plane, size_t *far_out);
