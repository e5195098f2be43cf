#include "base/json.h"

#include <math.h>
#include <stdlib.h>

static void *allocate(size_t size)
{
    return memory_new(1, size);
}

void json_setup(void)
{
    json_set_alloc_funcs(allocate, free);
}

json_t *json_float(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

double json_to_float(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    Text ascii = {0};
    for (; *text; text++)
        text_write(&ascii, *text & 0x80 ? "?" : text, 1);
    value = json_string(text_get(&ascii));
    text_free(&ascii);
    return value;
}

const char *json_text_at(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

static int collect(const char *bytes, size_t size, void *text)
{
    text_write(text, bytes, size);
    return 0;
}

/* The length of the string or the number at `at`, or else 1. */
static size_t token_length(const char *at)
{
    if (*at != '"')
        return size_max(strspn(at, "-+.0123456789e"), 1);
    size_t length = 1;
    while (at[length] != '"')
        length += at[length] == '\\' ? 2 : 1;
    return length + 1;
}

/* Jansson spells every fraction with 17 digits, so that 0.9933 becomes 0.99329999999999996. */
void json_write(Text *text, const json_t *value, int indent)
{
    Text dump = {0};
    bool whole =
        json_dump_callback(value, collect, &dump, JSON_ENCODE_ANY | JSON_INDENT(indent)) == 0;
    for (const char *at = text_get(&dump), *end; whole && *at; at = end) {
        end = at + token_length(at);
        bool is_real = *at != '"' && memchr(at, '.', (size_t)(end - at));
        ShortText shorter = is_real ? format_number(strtod(at, NULL)) : (ShortText){0};
        if (strpbrk(shorter.text, ".e"))
            text_add(text, shorter.text);
        else
            text_write(text, at, (size_t)(end - at));
    }
    text_free(&dump);
}
