/* Every vector kernel but the product, which a set takes from product.h or from elsewhere. */
#pragma once

#include "kernels/simd/activations.h"
#include "kernels/simd/columns.h"
#include "kernels/simd/elementwise.h"
#include "kernels/simd/pooling.h"
#include "kernels/simd/weights.h"

#define SIMD_KERNELS                                                                             \
    .bn_dense_gradient = unfold, .transpose = transpose, .u8_to_f32 = widen, .rescale = rescale, \
    .add = add, .multiply = multiply, .dropout = drop, .activation = curve,                      \
    .activation_backward = activation_backward, .affine = affine, .column_sums = column_sums,    \
    .max_pool = max_pool, .max_unpool = max_unpool, .add_scaled_rows = add_scaled_rows,          \
    .dot = dot, .sum_magnitudes = sum_magnitudes, .gradient_squares = gradient_squares,          \
    .update = update
