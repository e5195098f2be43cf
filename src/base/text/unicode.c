#include "base/text/unicode.h"

#include <string.h>
#include <utf8proc.h>

enum { ASCII_END = 0x80, MAX_CHARACTER_BYTES = 4 };

typedef struct Character {
    utf8proc_int32_t code; /* for a byte that is not UTF-8, minus that byte */
    size_t size;
} Character;

static Character decode(const char *bytes, size_t available)
{
    utf8proc_int32_t code;
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)available, &code);
    if (size < 1)
        return (Character){.code = -(unsigned char)*bytes, .size = 1};
    return (Character){.code = code, .size = (size_t)size};
}

/* At the end of the text, its code is zero. */
static Character first_character(const char *text)
{
    return decode(text, strnlen(text, MAX_CHARACTER_BYTES));
}

static size_t width_of(Character character)
{
    return character.code < 0 ? 1 : (size_t)utf8proc_charwidth(character.code);
}

bool unicode_is_ascii(const char *bytes, size_t size)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (unsigned char)bytes[i];
    return bits < ASCII_END;
}

bool unicode_is_valid(const char *bytes, size_t size)
{
    if (unicode_is_ascii(bytes, size))
        return true;
    for (size_t at = 0; at < size;) {
        Character character = decode(bytes + at, size - at);
        if (character.code < 0)
            return false;
        at += character.size;
    }
    return true;
}

char *unicode_make_valid(MemoryPool *pool, const char *text)
{
    char *copy = pool_text(pool, text);
    if (unicode_is_valid(text, strlen(text)))
        return copy;
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at >= ASCII_END)
            *at = '?';
    return copy;
}

size_t unicode_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        Character character = first_character(text);
        width += width_of(character);
        text += character.size;
    }
    return width;
}

size_t unicode_cut_bytes(const char *text, size_t max_bytes)
{
    size_t length = 0;
    while (text[length]) {
        size_t longer = length + first_character(text + length).size;
        if (longer > max_bytes)
            break;
        length = longer;
    }
    return length;
}

size_t unicode_cut_width(const char *text, size_t max_width)
{
    size_t length = 0, width = 0;
    while (text[length]) {
        Character character = first_character(text + length);
        width += width_of(character);
        if (width > max_width)
            break;
        length += character.size;
    }
    return length;
}

/* Upper case first, because one capital may have two small letters, as sigma has. */
static utf8proc_int32_t fold_case(Character character)
{
    if (character.code < 0)
        return character.code;
    return utf8proc_tolower(utf8proc_toupper(character.code));
}

int unicode_compare_caseless(const char *a, const char *b)
{
    for (;;) {
        Character left = first_character(a), right = first_character(b);
        int order = fold_case(left) - fold_case(right);
        if (order || !*a)
            return order;
        a += left.size;
        b += right.size;
    }
}
