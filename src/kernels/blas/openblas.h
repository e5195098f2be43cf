#pragma once

#include "kernels/sets.h"

/* B and C must be row-major. */
void blas_product(const Gemm *product);
