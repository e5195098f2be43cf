#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"

enum { PIECE_BYTES = 256 << 10 };

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

bool hash_file(FILE *file, size_t size, uint64_t seed, uint64_t *hash)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        memory_exhausted();
    XXH3_64bits_reset_withSeed(state, seed);
    char *piece = memory_resize(NULL, size_min(size, PIECE_BYTES), 1);
    while (size) {
        size_t got = fread(piece, 1, size_min(size, PIECE_BYTES), file);
        if (!got)
            break;
        XXH3_64bits_update(state, piece, got);
        size -= got;
    }
    *hash = XXH3_64bits_digest(state);
    free(piece);
    XXH3_freeState(state);
    return size == 0;
}

ShortText hash_digits(uint64_t hash)
{
    return short_printf("%016" PRIx64, hash);
}
