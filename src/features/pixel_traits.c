#include "features/pixel_traits.h"

#include <math.h>

#include "spec/json_parse.h"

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

static size_t count_at(const Tree *map, const char *key)
{
    size_t count;
    tree_json_count(tree_get(map, key), &count);
    return count;
}

static float finite_at(const Tree *map, const char *key)
{
    float value = (float)tree_json_number(tree_get(map, key));
    return isfinite(value) ? value : 0;
}

static Bytes read_palette(MemoryPool *pool, const Tree *palette)
{
    size_t size = palette ? size_min(palette->count, MAX_PALETTE_BYTES) : 0;
    uint8_t *bytes = pool_alloc(pool, size, 1);
    for (size_t i = 0; i < size; i++) {
        size_t level;
        tree_json_count(palette->entries[i].value, &level);
        bytes[i] = (uint8_t)level;
    }
    return (Bytes){bytes, size};
}

PixelTraits pixel_traits_read(MemoryPool *pool, const Tree *pixels)
{
    if (!pixels)
        return (PixelTraits){0};
    size_t bits = count_at(pixels, "bits");
    return (PixelTraits){
        .bits = bits == 1 || bits == 8 || bits == 16 ? bits : 0,
        .low = finite_at(pixels, "low"),
        .high = finite_at(pixels, "high"),
        .height = count_at(pixels, "height"),
        .width = count_at(pixels, "width"),
        .palette = read_palette(pool, tree_get(pixels, "palette")),
    };
}
