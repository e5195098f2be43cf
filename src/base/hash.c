#include "base/hash.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/memory.h"

struct Hasher {
    XXH3_state_t *state;
};

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

static void release_hasher(void *hasher)
{
    XXH3_freeState(((Hasher *)hasher)->state);
}

Hasher *hasher_new(MemoryPool *pool)
{
    Hasher *hasher = pool_own(pool, sizeof *hasher, release_hasher);
    hasher->state = XXH3_createState();
    if (!hasher->state)
        memory_exhausted();
    return hasher;
}

void hasher_begin(Hasher *hasher, uint64_t seed)
{
    XXH3_64bits_reset_withSeed(hasher->state, seed);
}

void hasher_add(Hasher *hasher, const void *bytes, size_t size)
{
    XXH3_64bits_update(hasher->state, bytes, size);
}

uint64_t hasher_result(const Hasher *hasher)
{
    return XXH3_64bits_digest(hasher->state);
}

ShortText hash_digits(uint64_t hash)
{
    return short_printf("%016" PRIx64, hash);
}
