/* The operations on a vector of four floats that plain C expresses. The NEON and BLAS sets share
 * them, and add the rest of the list in simd/vector.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef float Vec __attribute__((vector_size(16)));

enum { LANES = 4 };

static inline Vec vec_splat(float value)
{
    return (Vec){value, value, value, value};
}

static inline Vec vec_load(const float *at)
{
    Vec value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void vec_store(float *at, Vec value)
{
    memcpy(at, &value, sizeof value);
}

static inline Vec vec_load_part(const float *at, size_t count)
{
    return (Vec){at[0], count > 1 ? at[1] : 0, count > 2 ? at[2] : 0, count > 3 ? at[3] : 0};
}

static inline void vec_store_part(float *at, Vec value, size_t count)
{
    for (size_t i = 0; i < count; i++)
        at[i] = value[i];
}

static inline Vec vec_load_bytes(const uint8_t *at)
{
    return (Vec){at[0], at[1], at[2], at[3]};
}

static inline Vec vec_zip_low(Vec a, Vec b)
{
    return (Vec){a[0], b[0], a[1], b[1]};
}

static inline Vec vec_zip_high(Vec a, Vec b)
{
    return (Vec){a[2], b[2], a[3], b[3]};
}
