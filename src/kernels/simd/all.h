/* Every vector kernel but GEMM, which a set takes from simd/gemm.h or from a BLAS library. */
#pragma once

#include "kernels/simd/activations.h"
#include "kernels/simd/attention.h"
#include "kernels/simd/cells.h"
#include "kernels/simd/columns.h"
#include "kernels/simd/depthwise.h"
#include "kernels/simd/elementwise.h"
#include "kernels/simd/pooling.h"
#include "kernels/simd/rows.h"
#include "kernels/simd/weights.h"
#include "kernels/simd/winograd.h"
