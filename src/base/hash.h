/* Checksums and content keys (XXH3). They guard against accidents, not against forgery. */
#pragma once

#include <stdint.h>

#include "base/text/text.h"

/* To hash several pieces, pass each result as the next one's seed. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);

/* Gives what hash_bytes would, for bytes that come a piece at a time. It may begin again. */
typedef struct Hasher Hasher;

Hasher *hasher_new(MemoryPool *pool) NEVER_NULL;
void hasher_begin(Hasher *hasher, uint64_t seed);
void hasher_add(Hasher *hasher, const void *bytes, size_t size);
uint64_t hasher_result(const Hasher *hasher);

/* Sixteen hexadecimal digits. */
ShortText hash_digits(uint64_t hash);
