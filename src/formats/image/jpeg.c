#include <setjmp.h>
#include <stdio.h> /* before jpeglib.h, which needs it */

#include <jpeglib.h>

#include <jerror.h>

#include "formats/image/image.h"

enum { MAX_SCANS = 500, ROWS_AT_ONCE = 16 };

typedef struct Decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    Error *error;
} Decoder;

static void on_error(j_common_ptr jpeg)
{
    Decoder *decoder = (Decoder *)jpeg;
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
    Decoder *decoder = (Decoder *)jpeg;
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

/* libjpeg does not convert from CMYK. Adobe's files store the inks inverted. */
static void read_inks(j_decompress_ptr jpeg, MemoryPool *pool, const Image *image)
{
    JSAMPROW row = pool_alloc(pool, image->width, 4), out = image->pixels;
    unsigned flip = jpeg->saw_Adobe_marker ? 0 : 255;
    while (jpeg->output_scanline < image->height) {
        jpeg_read_scanlines(jpeg, &row, 1);
        for (const JSAMPLE *ink = row; ink < row + 4 * image->width; ink += 4) {
            unsigned rgba[4] = {[3] = 255};
            for (size_t c = 0; c < 3; c++)
                rgba[c] = (ink[c] ^ flip) * (ink[3] ^ flip) / 255;
            if (image->channels == 1)
                rgba[0] = (299 * rgba[0] + 587 * rgba[1] + 114 * rgba[2] + 500) / 1000;
            for (size_t c = 0; c < image->channels; c++)
                *out++ = (JSAMPLE)rgba[c];
        }
    }
}

static bool read_image(Decoder *decoder, MemoryPool *pool, Bytes encoded, ImageRequest request,
                       Image *image)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape))
        return false;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, encoded.data, encoded.size);
    jpeg_read_header(jpeg, TRUE);
    image->height = jpeg->image_height;
    image->width = jpeg->image_width;
    if (!image_allocate(pool, request, image, decoder->error))
        return false;
    if (jpeg->out_color_space != JCS_CMYK)
        jpeg->out_color_space = image->channels == 1   ? JCS_GRAYSCALE
                                : image->channels == 3 ? JCS_RGB
                                                       : JCS_EXT_RGBA;
    jpeg->dct_method = JDCT_IFAST; /* TensorFlow's default */
    jpeg_start_decompress(jpeg);
    if (jpeg->out_color_space == JCS_CMYK)
        read_inks(jpeg, pool, image);
    else
        read_rows(jpeg, image);
    return true;
}

bool image_decode_jpeg(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                       Error *error)
{
    Decoder decoder = {.progress.progress_monitor = on_progress, .error = error};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    bool ok = read_image(&decoder, pool, encoded, request, image);
    jpeg_destroy_decompress(&decoder.jpeg);
    return ok;
}
