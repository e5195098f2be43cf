#include "formats/text/encoding.h"

#include <ctype.h>
#include <iconv.h>

#include "base/text/unicode.h"

enum { MAX_GROWTH = 3 }; /* bytes of UTF-8 for a byte of Windows-1252 */

size_t encoding_bom_size(Bytes head)
{
    static const char *const marks[] = {BOM_UTF8, BOM_UTF16LE, BOM_UTF16BE};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (bytes_start_with(head, marks[i]))
            return strlen(marks[i]);
    return 0;
}

const char *encoding_find_utf16(Bytes head)
{
    if (bytes_start_with(head, BOM_UTF16BE))
        return "UTF-16BE";
    const uint8_t *bytes = head.data;
    bool is_unmarked = head.size >= 4 && isprint(bytes[0]) && !bytes[1] && bytes[2] && !bytes[3];
    return is_unmarked || bytes_start_with(head, BOM_UTF16LE) ? "UTF-16LE" : NULL;
}

char *encoding_to_utf8(MemoryPool *pool, Bytes text)
{
    if (unicode_is_valid(text.data, text.size))
        return memcpy(pool_alloc(pool, text.size + 1, 1), text.data, text.size);
    size_t left = text.size, room = MAX_GROWTH * text.size;
    char *copy = pool_alloc(pool, room + 1, 1);
    iconv_t converter = iconv_open("UTF-8//IGNORE", "CP1252");
    if ((intptr_t)converter == -1)
        return memcpy(copy, text.data, text.size);
    char *in = (char *)text.data, *out = copy;
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    return copy;
}
