#include "base/text/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/text/float_text.h"
#include "base/text/unicode.h"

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
    MemoryPool pool = {0};
    value = json_string(unicode_make_valid(&pool, text));
    pool_free(&pool);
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

/* Jansson gives every fraction 17 digits, so that 0.9933 becomes 0.99329999999999996, and has no
 * hook for another spelling. A whole number keeps its ".0", which tells it from an integer. */
static void add_token(Text *text, const char *token, size_t length)
{
    if (*token != '"' && memchr(token, '.', length)) {
        ShortText shortest = format_number(strtod(token, NULL));
        if (strpbrk(shortest.text, ".e")) {
            text_add(text, shortest.text);
            return;
        }
    }
    text_write(text, token, length);
}

void json_write(Text *text, const json_t *value, int indent)
{
    Text dump = {0};
    if (json_dump_callback(value, collect, &dump, JSON_ENCODE_ANY | JSON_INDENT(indent)) == 0) {
        for (const char *at = text_get(&dump); *at;) {
            size_t length = token_length(at);
            add_token(text, at, length);
            at += length;
        }
    }
    text_free(&dump);
}
