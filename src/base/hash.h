/* Checksums and content keys (XXH3). They guard against accidents, not against forgery. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/text/text.h"

/* To hash several pieces, pass each result as the next one's seed. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);

/* What hash_bytes would give for the next `size` bytes of a file, which are read a little at a
 * time. False if they cannot be read. */
bool hash_file(FILE *file, size_t size, uint64_t seed, uint64_t *hash);

/* Sixteen hexadecimal digits. */
ShortText hash_digits(uint64_t hash);
