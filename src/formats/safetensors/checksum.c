#include "formats/safetensors/format.h"

uint64_t safetensors_hash_metadata(json_t *metadata)
{
    uint64_t sum = 0;
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value)
        if (!text_equal(key, SAFETENSORS_CHECKSUM))
            sum += hash_text(json_string_value(value), hash_text(key, 0));
    return sum;
}

uint64_t safetensors_seed(const char *name, const json_t *entry)
{
    uint64_t seed = hash_text(json_text_at(entry, "dtype", ""), hash_text(name, 1));
    const json_t *shape = json_object_get(entry, "shape");
    for (size_t i = 0; i < json_array_size(shape); i++) {
        int64_t extent = json_integer_value(json_array_get(shape, i));
        seed = hash_bytes(&extent, sizeof extent, seed);
    }
    return seed;
}
