/* The set for any CPU: OpenBLAS's GEMM, and the other kernels in the compiler's own vectors. */
#include <math.h>

#include "kernels/blas/openblas.h"
#include "kernels/simd/four_lanes.h"

static inline Vec vec_fma(Vec a, Vec b, Vec c)
{
    return a * b + c;
}

static inline Vec vec_sqrt(Vec x)
{
    return (Vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

static inline Vec vec_max(Vec a, Vec b)
{
    for (size_t i = 0; i < LANES; i++)
        b[i] = a[i] > b[i] ? a[i] : b[i];
    return b;
}

static inline Vec vec_min(Vec a, Vec b)
{
    for (size_t i = 0; i < LANES; i++)
        b[i] = a[i] < b[i] ? a[i] : b[i];
    return b;
}

#include "kernels/simd/all.h"

static void gemm(const Gemm *p)
{
    blas_gemm(p, &kernels_blas);
}

static void gemm_batch(const Gemm *first, GemmBatch batch)
{
    for (size_t i = 0; i < batch.count; i++) {
        Gemm next = gemm_of_batch(first, batch, i);
        gemm(&next);
    }
}

const Kernels kernels_blas = {.name = "blas", KERNEL_FUNCTIONS};
