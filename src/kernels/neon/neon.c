/* NEON on AArch64: 32 registers of 4 floats. */
#include <arm_neon.h>

#include "kernels/simd/four_lanes.h"

enum { TILE_VECTORS = 4, REGISTERS = 32, CHEAP_PARTS = 0, CHEAP_HALF_FMA = 0 };
#define vec_fma_half vec_fma

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return vfmaq_f32(c, a, b);
}

static inline Vec vec_sqrt(Vec x)
{
    return vsqrtq_f32(x);
}

static inline Vec vec_max(Vec a, Vec b)
{
    return vmaxq_f32(a, b);
}

static inline Vec vec_min(Vec a, Vec b)
{
    return vminq_f32(a, b);
}

#include "kernels/simd/all.h"
#include "kernels/simd/gemm.h"

const Kernels kernels_neon = {.name = "neon", .packs = true, KERNEL_FUNCTIONS};
