/* AVX2 with FMA: 16 registers of 8 floats. */
#include <immintrin.h>
#include <stdint.h>

typedef float Vec __attribute__((vector_size(32)));

enum { LANES = 8, TILE_VECTORS = 3, REGISTERS = 16, CHEAP_PARTS = 0, CHEAP_HALF_FMA = 0 };
#define vec_fma_half vec_fma

static inline __m256i first_lanes(size_t count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

static inline Vec vec_splat(float value)
{
    return _mm256_set1_ps(value);
}

static inline Vec vec_load(const float *at)
{
    return _mm256_loadu_ps(at);
}

static inline void vec_store(float *at, Vec value)
{
    _mm256_storeu_ps(at, value);
}

static inline Vec vec_load_part(const float *at, size_t count)
{
    return _mm256_maskload_ps(at, first_lanes(count));
}

/* Stores 4, 2 and 1 floats in turn, because a masked store is dozens of micro-ops on AMD's cores.
 */
static inline void vec_store_part(float *at, Vec value, size_t count)
{
    if (count == LANES) {
        vec_store(at, value);
        return;
    }
    __m128 rest = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(at, rest);
        rest = _mm256_extractf128_ps(value, 1);
    }
    if (count & 2) {
        _mm_storel_pi((__m64 *)(at + (count & 4)), rest);
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_store_ss(at + (count & 6), rest);
}

static inline Vec vec_load_bytes(const uint8_t *at)
{
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)at)));
}

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

static inline Vec vec_sqrt(Vec x)
{
    return _mm256_sqrt_ps(x);
}

static inline Vec vec_max(Vec a, Vec b)
{
    return _mm256_max_ps(a, b);
}

static inline Vec vec_min(Vec a, Vec b)
{
    return _mm256_min_ps(a, b);
}

static inline Vec vec_zip_low(Vec a, Vec b)
{
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}

static inline Vec vec_zip_high(Vec a, Vec b)
{
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

#include "kernels/simd/all.h"
#include "kernels/simd/gemm.h"

const Kernels kernels_avx2 = {.name = "avx2", .packs = true, KERNEL_FUNCTIONS};
