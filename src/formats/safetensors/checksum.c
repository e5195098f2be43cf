#include "formats/safetensors/format.h"

uint64_t safetensors_hash_metadatum(const char *key, const char *value)
{
    return text_equal(key, SAFETENSORS_CHECKSUM) ? 0 : hash_text(value, hash_text(key, 0));
}

uint64_t safetensors_seed(const char *name, const char *dtype, const size_t *extents, size_t rank)
{
    uint64_t seed = hash_text(dtype, hash_text(name, 1));
    for (size_t i = 0; i < rank; i++) {
        uint64_t extent = extents[i];
        seed = hash_bytes(&extent, sizeof extent, seed);
    }
    return seed;
}
