/* Random numbers that are a pure function of a key, so that neither the order in which they are
 * drawn nor the thread that draws them matters, and a checkpoint has no generator to save. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* SplitMix64: 64 random bits for (key, index). The result serves as a key in turn. */
static inline uint64_t random_at(uint64_t key, uint64_t index)
{
    uint64_t bits = key + (index + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

/* The key of the stream that `purpose` ("shuffle", "dense/kernel") draws from under `seed`. */
uint64_t random_key(uint64_t seed, const char *purpose);

/* Consecutive draws from one key: Random random = {.key = key}. */
typedef struct Random {
    uint64_t key, drawn;
} Random;

double random_uniform(Random *random);             /* in [0, 1) */
size_t random_below(Random *random, size_t bound); /* in [0, bound) */
double random_normal(Random *random);

/* Selection sampling: whether to take the next of `remaining` items, if `wanted` more are to be
 * taken. Every subset is then as likely as any other. */
static inline bool random_selects(Random *random, size_t wanted, size_t remaining)
{
    return wanted && random_below(random, remaining) < wanted;
}
