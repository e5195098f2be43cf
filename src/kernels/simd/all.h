/* Every vector kernel but the product, which a set takes from product.h or from elsewhere. */
#pragma once

#include "kernels/simd/activations.h"
#include "kernels/simd/columns.h"
#include "kernels/simd/elementwise.h"
#include "kernels/simd/pooling.h"
#include "kernels/simd/weights.h"

#define SIMD_KERNELS                                                                              \
    .unfold = unfold, .transpose = transpose, .widen = widen, .rescale = rescale, .add = add,     \
    .multiply = multiply, .drop = drop, .curve = curve, .curve_gradient = curve_gradient,         \
    .affine = affine, .column_sums = column_sums, .max_pool = max_pool, .max_unpool = max_unpool, \
    .add_multiples = add_multiples, .dot = dot, .sum_magnitudes = sum_magnitudes,                 \
    .gradient_squares = gradient_squares, .update = update
