/* AVX-512 (F, DQ and VL): 32 registers of 16 floats. */
#include <immintrin.h>
#include <stdint.h>

typedef float Vec __attribute__((vector_size(64)));

enum { LANES = 16, TILE_VECTORS = 4, REGISTERS = 32, CHEAP_PARTS = 1, CHEAP_HALF_FMA = 1 };

static inline __mmask16 first_lanes(size_t count)
{
    return (__mmask16)((1U << count) - 1);
}

static inline Vec vec_splat(float value)
{
    return _mm512_set1_ps(value);
}

static inline Vec vec_load(const float *at)
{
    return _mm512_loadu_ps(at);
}

static inline void vec_store(float *at, Vec value)
{
    _mm512_storeu_ps(at, value);
}

static inline Vec vec_load_part(const float *at, size_t count)
{
    return _mm512_maskz_loadu_ps(first_lanes(count), at);
}

static inline void vec_store_part(float *at, Vec value, size_t count)
{
    _mm512_mask_storeu_ps(at, first_lanes(count), value);
}

static inline Vec vec_load_bytes(const uint8_t *at)
{
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)at)));
}

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

/* A 256-bit FMA takes half the time on CPUs that split 512-bit operations in two, such as Zen 4.
 * It is in assembly because with intrinsics the compiler copies between the two widths of the same
 * register. */
static inline Vec vec_fma_half(Vec a, Vec b, Vec c)
{
#ifdef __AVX512VL__
    __asm__("vfmadd231ps %t2, %t1, %t0" : "+v"(c) : "v"(a), "v"(b));
    return c;
#else /* emulated: the same result, which has zeros in the upper half */
    return _mm512_maskz_mov_ps(first_lanes(LANES / 2), vec_fma(a, b, c));
#endif
}

static inline Vec vec_sqrt(Vec x)
{
    return _mm512_sqrt_ps(x);
}

static inline Vec vec_max(Vec a, Vec b)
{
    return _mm512_max_ps(a, b);
}

static inline Vec vec_min(Vec a, Vec b)
{
    return _mm512_min_ps(a, b);
}

static inline Vec vec_zip_low(Vec a, Vec b)
{
    return _mm512_permutex2var_ps(
        a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b);
}

static inline Vec vec_zip_high(Vec a, Vec b)
{
    return _mm512_permutex2var_ps(
        a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31), b);
}

#include "kernels/simd/all.h"
#include "kernels/simd/gemm.h"

const Kernels kernels_avx512 = {.name = "avx512", .packs = true, KERNEL_FUNCTIONS};
