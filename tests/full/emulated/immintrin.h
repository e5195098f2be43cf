/* Stands in for the compiler's header, so that the AVX-512 kernels run on any x86 CPU. SIMDe has
 * all the intrinsics that they use but the four below. */
#pragma once

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

typedef simde__mmask16 __mmask16;

static inline __m512 _mm512_maskz_loadu_ps(__mmask16 mask, const float *at)
{
    __m512 value = {0};
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            value[i] = at[i];
    return value;
}

static inline void _mm512_mask_storeu_ps(float *at, __mmask16 mask, __m512 value)
{
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            at[i] = value[i];
}

typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef int32_t Integers __attribute__((vector_size(64)));
#define _mm512_cvtepu8_epi32(bytes) __builtin_convertvector((Bytes)(bytes), Integers)
#define _mm512_cvtepi32_ps(integers) __builtin_convertvector(integers, __m512)
