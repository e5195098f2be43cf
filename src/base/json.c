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

void json_write(Text *text, const json_t *value, int indent)
{
    json_dump_callback(value, collect, text, JSON_ENCODE_ANY | JSON_INDENT(indent));
}
