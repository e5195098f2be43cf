#include "base/text/unicode.h"

#include <string.h>
#include <utf8proc.h>

enum { ASCII_DELETE = 0x7F, ASCII_END = 0x80, MAX_CHARACTER_BYTES = 4 };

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
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    uint64_t bits = 0, word;
    size_t i = 0;
    for (; i + sizeof word <= size; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        bits |= word;
    }
    for (; i < size; i++)
        bits |= (unsigned char)bytes[i];
    return !(bits & ASCII_END * each_byte);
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

size_t unicode_encode(long code, char *out)
{
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)out);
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

static bool is_hidden(Character character)
{
    if (character.code < ASCII_END)
        return character.code < ' ' || character.code == ASCII_DELETE;
    const utf8proc_property_t *property = utf8proc_get_property(character.code);
    switch (property->category) {
    case UTF8PROC_CATEGORY_CC: /* controls */
    case UTF8PROC_CATEGORY_CF: /* formats, such as changes of direction */
    case UTF8PROC_CATEGORY_ZS: /* spaces */
    case UTF8PROC_CATEGORY_ZL: /* line and paragraph separators */
    case UTF8PROC_CATEGORY_ZP:
        return true;
    default:
        return property->ignorable;
    }
}

static void spell_for_people(Text *text, int code)
{
    if (code < 0)
        text_printf(text, "<0x%02X>", -code);
    else
        text_printf(text, "<U+%04X>", code);
}

/* JSON counts in UTF-16, which needs two surrogates beyond the first plane. */
static void spell_for_json(Text *text, int code)
{
    enum { PLANE = 0x10000, HIGH = 0xD800, LOW = 0xDC00, SURROGATES = 0x400 };
    if (code < PLANE)
        text_printf(text, "\\u%04x", code);
    else
        text_printf(text, "\\u%04x\\u%04x", HIGH + (code - PLANE) / SURROGATES,
                    LOW + (code - PLANE) % SURROGATES);
}

static void add_spelling_hidden(Text *text, const char *words, void (*spell)(Text *, int code))
{
    const char *pending = words, *end = words + strlen(words);
    for (const char *at = words; at < end;) {
        Character character = decode(at, (size_t)(end - at));
        if (is_hidden(character)) {
            text_write(text, pending, (size_t)(at - pending));
            spell(text, character.code);
            pending = at + character.size;
        }
        at += character.size;
    }
    text_add(text, pending);
}

void unicode_add_visible(Text *text, const char *words)
{
    add_spelling_hidden(text, words, spell_for_people);
}

char *unicode_make_visible(MemoryPool *pool, const char *words)
{
    Text text = {0};
    unicode_add_visible(&text, words);
    return text_finish(&text, pool);
}

void unicode_copy_visible(char *out, size_t size, const char *words)
{
    const char *end = words + unicode_cut_bytes(words, size - 1);
    while (words < end) {
        Character character = first_character(words);
        if (is_hidden(character))
            *out++ = '?';
        else
            out = mempcpy(out, words, character.size);
        words += character.size;
    }
    *out = '\0';
}

void unicode_add_visible_json(Text *text, const char *json)
{
    add_spelling_hidden(text, json, spell_for_json);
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

const char *unicode_shorten(MemoryPool *pool, const char *text, size_t max_width)
{
    static const char dots[] = "...";
    size_t width = unicode_width(text);
    if (width <= max_width)
        return text;
    if (max_width <= strlen(dots))
        return dots + strlen(dots) - max_width;
    size_t room = max_width - strlen(dots), head = room / 2;
    const char *tail = text + unicode_cut_width(text, width - (room - head));
    if (unicode_width(tail) > room - head) /* a wide character lies across the cut */
        tail += first_character(tail).size;
    return pool_printf(pool, "%.*s%s%s", (int)unicode_cut_width(text, head), text, dots, tail);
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

/* utf8proc_map, but in the pool's memory. `text` is valid. */
static const char *map(MemoryPool *pool, const char *text, utf8proc_option_t options)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
    options |= UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    utf8proc_ssize_t count = utf8proc_decompose(bytes, 0, NULL, 0, options);
    if (count < 0)
        memory_exhausted();
    utf8proc_int32_t *codes = pool_alloc(pool, (size_t)count + 1, sizeof *codes);
    utf8proc_decompose(bytes, 0, codes, count, options);
    utf8proc_reencode(codes, count, options);
    return (const char *)codes;
}

const char *unicode_compose(MemoryPool *pool, const char *text)
{
    size_t size = strlen(text);
    if (unicode_is_ascii(text, size) || !unicode_is_valid(text, size))
        return text;
    return map(pool, text, 0);
}

const char *unicode_fold(MemoryPool *pool, const char *text)
{
    if (!unicode_is_valid(text, strlen(text)))
        return text;
    return map(pool, text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}
