#include "features/pixel_traits.h"

#include <math.h>

enum { MAX_PALETTE_BYTES = 3 * 256 };

static void put_count(json_t *json, const char *key, size_t count)
{
    if (count)
        json_object_set_new(json, key, json_integer((json_int_t)count));
}

void pixel_traits_put(json_t *port, const PixelTraits *traits)
{
    json_t *json = json_object();
    put_count(json, "bits", traits->bits);
    put_count(json, "height", traits->height);
    put_count(json, "width", traits->width);
    if (traits->low < traits->high) {
        json_object_set_new(json, "low", json_real(traits->low));
        json_object_set_new(json, "high", json_real(traits->high));
    }
    if (traits->palette.size) {
        const uint8_t *bytes = traits->palette.data;
        json_t *palette = json_array();
        for (size_t i = 0; i < traits->palette.size; i++)
            json_array_append_new(palette, json_integer(bytes[i]));
        json_object_set_new(json, "palette", palette);
    }
    if (json_object_size(json))
        json_object_set(port, "pixels", json);
    json_decref(json);
}

static size_t count_at(const json_t *json, const char *key)
{
    return (size_t)json_integer_value(json_object_get(json, key));
}

static float finite_at(const json_t *json, const char *key)
{
    float value = (float)json_number_value(json_object_get(json, key));
    return isfinite(value) ? value : 0;
}

static Bytes read_palette(MemoryPool *pool, const json_t *palette)
{
    size_t size = size_min(json_array_size(palette), MAX_PALETTE_BYTES);
    uint8_t *bytes = pool_alloc(pool, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)json_integer_value(json_array_get(palette, i));
    return (Bytes){bytes, size};
}

PixelTraits pixel_traits_take(MemoryPool *pool, json_t *port)
{
    const json_t *json = json_object_get(port, "pixels");
    if (!json)
        return (PixelTraits){0};
    size_t bits = count_at(json, "bits");
    PixelTraits traits = {
        .bits = bits == 1 || bits == 8 || bits == 16 ? bits : 0,
        .low = finite_at(json, "low"),
        .high = finite_at(json, "high"),
        .height = count_at(json, "height"),
        .width = count_at(json, "width"),
        .palette = read_palette(pool, json_object_get(json, "palette")),
    };
    json_object_del(port, "pixels");
    return traits;
}
