#include "base/random.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

uint64_t random_key(uint64_t seed, const char *purpose)
{
    return hash_bytes(purpose, strlen(purpose), seed);
}

double random_uniform(Random *random)
{
    return (double)(random_at(random->key, random->drawn++) >> 11) * 0x1p-53;
}

size_t random_below(Random *random, size_t bound)
{
    return (size_t)(random_uniform(random) * (double)bound);
}

/* Marsaglia's polar method. */
double random_normal(Random *random)
{
    for (;;) {
        double x = 2 * random_uniform(random) - 1, y = 2 * random_uniform(random) - 1;
        double square = x * x + y * y;
        if (square > 0 && square < 1)
            return x * sqrt(-2 * log(square) / square);
    }
}
