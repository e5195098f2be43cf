#include "formats/magic.h"

#include <ctype.h>
#include <strings.h>
#include <zlib.h>

#include "formats/crc32c.h"
#include "formats/text/encoding.h"

bool magic_is_tfrecord(Bytes head)
{
    if (head.size < MAGIC_HEAD_SIZE)
        return false;
    Bytes checksum = bytes_after(head, sizeof(uint64_t));
    return crc32c_masked(head.data, sizeof(uint64_t)) ==
           bytes_little_endian(checksum.data, sizeof(uint32_t));
}

/* A TFRecord whose first record has 559,903 bytes begins like gzip. */
bool magic_is_gzip(Bytes head)
{
    return bytes_start_with(head, MAGIC_GZIP "\x08") && !magic_is_tfrecord(head);
}

/* zlib's header is too short to trust, as text may begin with "x^". So what follows is inflated. */
bool magic_is_zlib_tfrecord(Bytes head)
{
    if (!bytes_start_with(head, "x") || magic_is_tfrecord(head))
        return false;
    Bytef start[MAGIC_HEAD_SIZE];
    uLongf size = sizeof start;
    int result = uncompress(start, &size, head.data, size_min(head.size, MAGIC_ZLIB_HEAD_SIZE));
    if (result == Z_MEM_ERROR)
        memory_exhausted();
    bool is_empty_shard = result == Z_OK && !size;
    return is_empty_shard || magic_is_tfrecord((Bytes){start, size});
}

static const struct {
    const char *start, *explanation;
} wrong_formats[] = {
    {"<!doctype html", "an HTML page, probably a server's error message; download the data again"},
    {"<html", "an HTML page, probably a server's error message; download the data again"},
    {"<head", "an HTML page, probably a server's error message; download the data again"},
    {"<!--", "an HTML page, probably a server's error message; download the data again"},
    {"<?xml", "an XML page, probably a server's error message; download the data again"},
    {"version https://git-lfs", "a Git LFS pointer, not the data itself; run git lfs pull"},
    {"\xfd"
     "7zXZ",
     "compressed with xz; unpack it, or use gzip"},
    {"BZh9", "compressed with bzip2; unpack it, or use gzip"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
    {"\x89HDF", "an HDF5 file; save its arrays with numpy.savez"},
    {"PAR1\x15", "a Parquet file; save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    {"GIF8", "a GIF image; convert it to PNG or JPEG"},
};

const char *magic_wrong_format(Bytes head)
{
    if (magic_is_tfrecord(head))
        return NULL;
    if (bytes_start_with(head, BOM_UTF8))
        head = bytes_after(head, strlen(BOM_UTF8));
    while (head.size && isspace(*(const unsigned char *)head.data))
        head = bytes_after(head, 1);
    for (size_t i = 0; i < COUNT_OF(wrong_formats); i++) {
        size_t length = strlen(wrong_formats[i].start);
        if (head.size >= length && strncasecmp(head.data, wrong_formats[i].start, length) == 0)
            return wrong_formats[i].explanation;
    }
    return NULL;
}
