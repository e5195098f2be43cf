#include <png.h>
#include <stdlib.h>

#include "formats/element.h"
#include "formats/image/codec.h"

static void on_error(png_structp png, png_const_charp message)
{
    error_set(png_get_error_ptr(png), STATUS_DATA, "the PNG is corrupt: %s", message);
    png_longjmp(png, 1);
}

/* Warnings are about colour profiles and text, which do not change the pixels. */
static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

/* libpng would report a lack of memory as it does damage, and skip_corrupt would drop the image. */
static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    (void)png;
    return memory_resize(NULL, size, 1);
}

static void release(png_structp png, png_voidp memory)
{
    (void)png;
    free(memory);
}

static void read_bytes(png_structp png, png_bytep out, size_t size)
{
    Bytes *left = png_get_io_ptr(png);
    if (size > left->size)
        png_error(png, "it is truncated");
    memcpy(out, left->data, size);
    *left = bytes_after(*left, size);
}

static bool has_coloured_palette(png_structp png, png_infop info)
{
    png_colorp palette = NULL;
    int count = 0;
    png_get_PLTE(png, info, &palette, &count);
    for (int i = 0; i < count; i++)
        if (palette[i].red != palette[i].green || palette[i].green != palette[i].blue)
            return true;
    return false;
}

static bool keeps_indices(png_structp png, png_infop info, PaletteUse use)
{
    int type = png_get_color_type(png, info);
    if (use == PALETTE_INDICES_IF_COLOURED)
        return type == PNG_COLOR_TYPE_PALETTE && has_coloured_palette(png, info);
    return use == PALETTE_INDICES &&
           (type == PNG_COLOR_TYPE_PALETTE || type == PNG_COLOR_TYPE_GRAY);
}

/* The file's depth and its alpha are kept for now, so that what they held can be seen. */
static void ask_for_pixels(png_structp png, png_infop info, PaletteUse palette, size_t channels,
                           Image *image)
{
    int type = png_get_color_type(png, info);
    bool has_colour = type & PNG_COLOR_MASK_COLOR;
    if (!MACHINE_IS_BIG_ENDIAN)
        png_set_swap(png);
    if (channels == CHANNELS_GREY && keeps_indices(png, info, palette)) {
        png_set_packing(png);
        if (type == PNG_COLOR_TYPE_PALETTE)
            image->changes |= IMAGE_KEPT_INDICES;
        return;
    }
    png_set_expand(png);
    if (channels == CHANNELS_RGBA)
        png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
    if (channels == CHANNELS_GREY && has_colour)
        png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    if (channels != CHANNELS_GREY && !has_colour) {
        png_set_gray_to_rgb(png);
        image->changes |= IMAGE_REPEATED_GREY;
    }
}

/* libpng makes such an image grey through coarser tables if it is also to cut it to 8 bits. So it
 * must do both, for the pixels to be TensorFlow's. */
static bool is_deep_colour_with_gamma(png_structp png, png_infop info)
{
    bool has_colour = png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR;
    return has_colour && png_get_bit_depth(png, info) == 16 &&
           png_get_valid(png, info, PNG_INFO_gAMA | PNG_INFO_sRGB);
}

static bool read_pixels(png_structp png, png_infop info, MemoryPool *pool, Image *image,
                        Error *error)
{
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    image->channels = png_get_channels(png, info);
    image->is_deep = png_get_bit_depth(png, info) == 16;
    if (!image_allocate(pool, image, error))
        return false;
    size_t stride = image->width * image->channels * image_value_size(image);
    if (png_get_rowbytes(png, info) != stride)
        png_error(png, "its pixels cannot be converted");
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < image->height; y++)
            png_read_row(png, (png_bytep)image->pixels + y * stride, NULL);
    png_read_end(png, info);
    return true;
}

static Bytes copy_palette(png_structp png, png_infop info, MemoryPool *pool)
{
    png_colorp palette = NULL;
    int count = 0;
    png_get_PLTE(png, info, &palette, &count);
    size_t size = (size_t)count * sizeof *palette;
    return size ? (Bytes){pool_copy(pool, palette, size), size} : (Bytes){0};
}

static bool read_image(png_structp png, png_infop info, MemoryPool *pool, ImageRequest request,
                       Image *image, Error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* image_check_size has ours */
    png_read_info(png, info);
    image->height = png_get_image_height(png, info);
    image->width = png_get_image_width(png, info);
    if (!image_check_size(image, error))
        return false;
    size_t channels = image_choose_channels(request, image);
    image->is_bilevel =
        png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY && png_get_bit_depth(png, info) == 1;
    ask_for_pixels(png, info, request.palette, channels, image);
    if (image->changes & IMAGE_KEPT_INDICES)
        image->palette = copy_palette(png, info, pool);
    if (!request.keeps_depth && is_deep_colour_with_gamma(png, info) && channels == CHANNELS_GREY) {
        png_set_strip_16(png);
        image->changes |= IMAGE_LOST_DEPTH;
    }
    if (!read_pixels(png, info, pool, image, error))
        return false;
    if (png_get_rgb_to_gray_status(png))
        image->changes |= IMAGE_LOST_COLOUR;
    if (image->channels > channels)
        image_drop_alpha(image);
    if (image->is_deep && !request.keeps_depth)
        image_drop_low_bytes(image);
    return true;
}

static Bytes copy_exif(png_structp png, png_infop info, MemoryPool *pool)
{
    png_bytep block;
    png_uint_32 size;
    if (!png_get_eXIf_1(png, info, &size, &block))
        return (Bytes){0};
    return (Bytes){pool_copy(pool, block, size), size};
}

bool image_decode_png(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                      Bytes *exif, Error *error)
{
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, error, on_error, on_warning,
                                               NULL, allocate, release);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info)
        memory_exhausted();
    png_set_read_fn(png, &encoded, read_bytes);
    bool ok = read_image(png, info, pool, request, image, error);
    if (ok)
        *exif = copy_exif(png, info, pool);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}
