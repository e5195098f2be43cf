#include <setjmp.h>
#include <stdio.h> /* before jpeglib.h, which needs it */
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

#include "formats/image/codec.h"

enum {
    MAX_SCANS = 500,
    ROWS_AT_ONCE = 16,
    EXIF_MARKER = JPEG_APP0 + 1,
    GREY_TOLERANCE = 2, /* how far compression may move a grey pixel's channels apart */
};

typedef struct JpegDecoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    Error *error;
} JpegDecoder;

static void on_error(j_common_ptr jpeg)
{
    JpegDecoder *decoder = (JpegDecoder *)jpeg;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JERR_OUT_OF_MEMORY)
        error_set(decoder->error, STATUS_RESOURCE, "out of memory while decoding a JPEG");
    else
        error_set(decoder->error, STATUS_DATA, "the JPEG is corrupt: %s",
                  jpeg->err->msg_code == JWRN_JPEG_EOF ? "it is truncated" : message);
    longjmp(decoder->escape, 1);
}

/* After most warnings libjpeg would make up the pixels that it lost. These lose none. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

/* A small progressive file can ask for any number of passes over a large image. */
static void on_progress(j_common_ptr jpeg)
{
    JpegDecoder *decoder = (JpegDecoder *)jpeg;
    if (decoder->jpeg.input_scan_number <= MAX_SCANS)
        return;
    error_set(decoder->error, STATUS_DATA, "the JPEG has more than the limit of %d scans",
              MAX_SCANS);
    longjmp(decoder->escape, 1);
}

static void read_rows(j_decompress_ptr jpeg, const Image *image)
{
    while (jpeg->output_scanline < image->height) {
        JSAMPROW rows[ROWS_AT_ONCE];
        size_t first = jpeg->output_scanline, count = size_min(ROWS_AT_ONCE, image->height - first);
        for (size_t i = 0; i < count; i++)
            rows[i] = (JSAMPROW)image->pixels + (first + i) * image->width * image->channels;
        jpeg_read_scanlines(jpeg, rows, (JDIMENSION)count);
    }
}

static bool are_apart(int a, int b)
{
    return abs(a - b) > GREY_TOLERANCE;
}

/* The luma of ITU-R BT.601, rounded. */
static JSAMPLE grey_of(const JSAMPLE *rgb, Image *image)
{
    if (are_apart(rgb[0], rgb[1]) || are_apart(rgb[1], rgb[2]))
        image->changes |= IMAGE_LOST_COLOUR;
    return (JSAMPLE)((299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2] + 500) / 1000);
}

static JSAMPLE luma_of(const JSAMPLE *ycbcr, Image *image)
{
    if (are_apart(ycbcr[1], CENTERJSAMPLE) || are_apart(ycbcr[2], CENTERJSAMPLE))
        image->changes |= IMAGE_LOST_COLOUR;
    return ycbcr[0];
}

/* libjpeg can make three channels grey, but does not tell whether there was any colour. */
static void read_as_grey(j_decompress_ptr jpeg, MemoryPool *pool, Image *image)
{
    JSAMPROW row = pool_alloc(pool, image->width, CHANNELS_RGB), out = image->pixels;
    bool is_rgb = jpeg->out_color_space == JCS_RGB;
    while (jpeg->output_scanline < image->height) {
        jpeg_read_scanlines(jpeg, &row, 1);
        for (const JSAMPLE *at = row; at < row + CHANNELS_RGB * image->width; at += CHANNELS_RGB)
            *out++ = is_rgb ? grey_of(at, image) : luma_of(at, image);
    }
}

/* libjpeg does not convert from CMYK. Adobe's files store the inks inverted. */
static void read_inks(j_decompress_ptr jpeg, MemoryPool *pool, Image *image)
{
    enum { INKS = 4, BLACK = 3, ALPHA = 3 };
    JSAMPROW row = pool_alloc(pool, image->width, INKS), out = image->pixels;
    unsigned flip = jpeg->saw_Adobe_marker ? 0 : MAXJSAMPLE;
    while (jpeg->output_scanline < image->height) {
        jpeg_read_scanlines(jpeg, &row, 1);
        for (const JSAMPLE *ink = row; ink < row + INKS * image->width; ink += INKS) {
            JSAMPLE rgba[CHANNELS_RGBA] = {[ALPHA] = MAXJSAMPLE};
            for (size_t c = 0; c < CHANNELS_RGB; c++)
                rgba[c] = (JSAMPLE)((ink[c] ^ flip) * (ink[BLACK] ^ flip) / MAXJSAMPLE);
            if (image->channels == CHANNELS_GREY)
                rgba[0] = grey_of(rgba, image);
            for (size_t c = 0; c < image->channels; c++)
                *out++ = rgba[c];
        }
    }
}

static J_COLOR_SPACE choose_color_space(j_decompress_ptr jpeg, ImageRequest request,
                                        size_t channels)
{
    if (jpeg->out_color_space == JCS_CMYK)
        return JCS_CMYK;
    if (channels != CHANNELS_GREY)
        return channels == CHANNELS_RGB ? JCS_RGB : JCS_EXT_RGBA;
    bool looks_for_colour = jpeg->num_components == CHANNELS_RGB && !request.ignores_colour;
    return looks_for_colour ? jpeg->jpeg_color_space : JCS_GRAYSCALE;
}

static bool read_image(JpegDecoder *decoder, MemoryPool *pool, Bytes encoded, ImageRequest request,
                       Image *image)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, encoded.data, encoded.size);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    image->height = jpeg->image_height;
    image->width = jpeg->image_width;
    if (!image_check_size(image, decoder->error))
        return false;
    image->channels = image_choose_channels(request, image);
    if (!image_allocate(pool, image, decoder->error))
        return false;
    if (jpeg->num_components == CHANNELS_GREY && image->channels != CHANNELS_GREY)
        image->changes |= IMAGE_REPEATED_GREY;
    jpeg->out_color_space = choose_color_space(jpeg, request, image->channels);
    jpeg->dct_method = JDCT_IFAST; /* TensorFlow's default */
    jpeg_start_decompress(jpeg);
    if (jpeg->out_color_space == JCS_CMYK)
        read_inks(jpeg, pool, image);
    else if ((size_t)jpeg->output_components > image->channels)
        read_as_grey(jpeg, pool, image);
    else
        read_rows(jpeg, image);
    return true;
}

static Bytes copy_exif(j_decompress_ptr jpeg, MemoryPool *pool)
{
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        Bytes block = {marker->data, marker->data_length};
        if (block.size > sizeof EXIF_SIGNATURE && bytes_start_with(block, EXIF_SIGNATURE)) {
            block = bytes_after(block, sizeof EXIF_SIGNATURE);
            return (Bytes){pool_copy(pool, block.data, block.size), block.size};
        }
    }
    return (Bytes){0};
}

bool image_decode_jpeg(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                       Bytes *exif, Error *error)
{
    JpegDecoder decoder = {.progress.progress_monitor = on_progress, .error = error};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    bool ok = read_image(&decoder, pool, encoded, request, image);
    if (ok)
        *exif = copy_exif(&decoder.jpeg, pool);
    jpeg_destroy_decompress(&decoder.jpeg);
    return ok;
}
