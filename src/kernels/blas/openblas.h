/* Private to kernels/blas/: GEMM through OpenBLAS, once blas_load has succeeded. */
#pragma once

#include "kernels/sets.h"

/* B and C must be row-major. What sgemm cannot do (the bias, ReLU, and adding to scattered rows of
 * C) is done with the `add` and `activation` of `elementwise`. */
void blas_gemm(const Gemm *gemm, const Kernels *elementwise);
