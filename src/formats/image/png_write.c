/* libpng's simple interface will not do here: it takes 16 bits for linear light, and changes them.
 */
#include <png.h>

#include "base/text/text.h"
#include "formats/element.h"
#include "formats/image/codec.h"

/* The image is valid and goes to memory, so only an allocation can fail. */
static void on_error(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
    memory_exhausted();
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size)
{
    text_write(png_get_io_ptr(png), bytes, size);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static int colour_type(const Image *image)
{
    if (image->palette.size)
        return PNG_COLOR_TYPE_PALETTE;
    if (image->channels == CHANNELS_GREY)
        return PNG_COLOR_TYPE_GRAY;
    return image->channels == CHANNELS_RGB ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGB_ALPHA;
}

static void write_header(png_structp png, png_infop info, const Image *image)
{
    int bits = image->is_bilevel ? 1 : 8 * (int)image_value_size(image);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, image->width, image->height, bits, colour_type(image),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (image->palette.size)
        png_set_PLTE(png, info, image->palette.data, (int)(image->palette.size / CHANNELS_RGB));
    png_write_info(png, info);
}

Bytes image_encode_png(MemoryPool *pool, const Image *image)
{
    enum { FAST_COMPRESSION = 3 };
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info)
        memory_exhausted();
    Text file = {0};
    png_set_write_fn(png, &file, write_bytes, flush_nothing);
    png_set_compression_level(png, FAST_COMPRESSION);
    write_header(png, info, image);
    png_set_packing(png);
    if (!MACHINE_IS_BIG_ENDIAN)
        png_set_swap(png);
    size_t stride = image->width * image->channels * image_value_size(image);
    for (size_t y = 0; y < image->height; y++)
        png_write_row(png, (png_const_bytep)image->pixels + y * stride);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    size_t size = file.length;
    Bytes encoded = {pool_copy(pool, file.bytes, size), size};
    text_free(&file);
    return encoded;
}
