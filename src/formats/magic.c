#include "formats/magic.h"

#include <ctype.h>
#include <iconv.h>
#include <strings.h>

#include "base/json.h"
#include "formats/crc32c.h"

bool bytes_start_with(Bytes bytes, const char *prefix)
{
    return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

bool bytes_start_record(Bytes bytes)
{
    return bytes.size >= 12 &&
           crc32c_masked(bytes.data, 8) == little_endian((const char *)bytes.data + 8, 4);
}

static const struct {
    const char *start, *explanation;
} impostors[] = {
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

const char *bytes_impostor(Bytes head)
{
    const char *text = head.data, *end = text + head.size;
    if (bytes_start_record(head))
        return NULL;
    text += bytes_start_with(head, "\xef\xbb\xbf") ? 3 : 0;
    while (text < end && isspace((unsigned char)*text))
        text++;
    for (size_t i = 0; i < COUNT_OF(impostors); i++) {
        size_t length = strlen(impostors[i].start);
        if ((size_t)(end - text) >= length && strncasecmp(text, impostors[i].start, length) == 0)
            return impostors[i].explanation;
    }
    return NULL;
}

const char *bytes_utf16(Bytes head)
{
    if (bytes_start_with(head, "\xfe\xff"))
        return "UTF-16BE";
    const uint8_t *bytes = head.data;
    bool is_unmarked = head.size >= 4 && isprint(bytes[0]) && !bytes[1] && bytes[2] && !bytes[3];
    return is_unmarked || bytes_start_with(head, "\xff\xfe") ? "UTF-16LE" : NULL;
}

static bool is_utf8(Bytes text)
{
    bool is_ascii = true;
    for (size_t i = 0; i < text.size; i++)
        is_ascii &= ((const uint8_t *)text.data)[i] < 0x80;
    json_t *string = is_ascii ? NULL : json_stringn(text.data, text.size);
    bool valid = is_ascii || string;
    json_decref(string);
    return valid;
}

char *text_to_utf8(MemoryPool *pool, Bytes text)
{
    size_t left = text.size, room = 3 * text.size;
    char *copy = pool_alloc(pool, room + 1, 1), *in = (char *)text.data, *out = copy;
    if (is_utf8(text))
        return memcpy(copy, text.data, text.size);
    iconv_t converter = iconv_open("UTF-8//IGNORE", "CP1252");
    if ((intptr_t)converter == -1)
        return memcpy(copy, text.data, text.size);
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return copy;
}
