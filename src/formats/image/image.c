#include "formats/image/image.h"

#include <strings.h>
#include <sys/stat.h>

#include "base/os/pipe.h"
#include "formats/image/codec.h"
#include "formats/magic.h"

static bool is_png(Bytes encoded)
{
    return bytes_start_with(encoded, "\x89PNG\r\n\x1a\n");
}

static bool is_jpeg(Bytes encoded)
{
    return bytes_start_with(encoded, "\xff\xd8\xff");
}

bool image_recognise(Bytes encoded)
{
    return is_png(encoded) || is_jpeg(encoded);
}

bool image_has_suffix(Bytes name)
{
    static const char *const suffixes[] = {".png", ".jpg", ".jpeg"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (name.size > length &&
            strncasecmp((const char *)name.data + name.size - length, suffixes[i], length) == 0)
            return true;
    }
    return false;
}

bool image_read(MemoryPool *pool, const char *path, Bytes *encoded, Error *error)
{
    if (path_is_descriptor(path))
        path = pipe_as_file(path, error);
    if (!path)
        return false;
    struct stat info; /* a named pipe in a folder may have no writer, and would wait for ever */
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return fail(error, STATUS_DATA, "%s is not a regular file", path);
    return file_read(pool, path, MAX_IMAGE_BYTES, STATUS_DATA, encoded, error);
}

static bool decode_as_stored(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image,
                             Bytes *exif, Error *error)
{
    if (is_png(encoded))
        return image_decode_png(pool, encoded, request, image, exif, error);
    if (is_jpeg(encoded))
        return image_decode_jpeg(pool, encoded, request, image, exif, error);
    if (!encoded.size)
        return fail(error, STATUS_DATA, "the image is empty");
    const char *what = magic_wrong_format(encoded);
    return fail(error, STATUS_DATA, "the image is %s", what ? what : "neither PNG nor JPEG");
}

bool image_decode(MemoryPool *pool, Bytes encoded, ImageRequest request, Image *image, Error *error)
{
    *image = (Image){0};
    Bytes exif = {0};
    if (!decode_as_stored(pool, encoded, request, image, &exif, error))
        return false;
    return !exif.size || image_orient(pool, exif, request, image, error);
}
