/* One sample of an input, as features write it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct EncodedSample {
    float *values; /* they begin as zeros */
    /* If not null, it gets the place of each value that is set. A sparse product sums its terms in
     * this order. */
    uint32_t *nonzeros;
    size_t nonzero_count;
} EncodedSample;

/* Lists those of `count` values, from `first` on, that are not zero. */
static inline void encoded_sample_list(EncodedSample *sample, size_t first, size_t count)
{
    for (size_t i = first; sample->nonzeros && i < first + count; i++)
        if (sample->values[i] != 0)
            sample->nonzeros[sample->nonzero_count++] = (uint32_t)i;
}
