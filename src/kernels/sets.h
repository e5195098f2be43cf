/* Private to kernels/: the tables that dispatch.c chooses from. */
#pragma once

#include "kernels/kernels.h"

extern const Kernels kernels_reference, kernels_blas, kernels_avx2, kernels_avx512, kernels_neon;

/* Each set names its static functions as the members are named, and fills its table with this. */
/* clang-format off */
#define KERNEL_FUNCTIONS \
    .gemm = gemm, \
    .gemm_batch = gemm_batch, \
    .bn_dense_gradient = bn_dense_gradient, \
    .transpose = transpose, \
    .u8_to_f32 = u8_to_f32, \
    .rescale = rescale, \
    .add = add, \
    .multiply = multiply, \
    .dropout = dropout, \
    .activation = activation, \
    .activation_backward = activation_backward, \
    .activation_with_slope = activation_with_slope, \
    .affine = affine, \
    .column_moments = column_moments, \
    .column_sums = column_sums, \
    .max_pool = max_pool, \
    .max_unpool = max_unpool, \
    .sum_pool = sum_pool, \
    .sum_unpool = sum_unpool, \
    .column_maxima = column_maxima, \
    .column_maxima_backward = column_maxima_backward, \
    .add_scaled_rows = add_scaled_rows, \
    .dot = dot, \
    .sum_magnitudes = sum_magnitudes, \
    .gradient_squares = gradient_squares, \
    .update = update, \
    .softmax = softmax, \
    .softmax_backward = softmax_backward, \
    .attention = attention, \
    .attention_backward = attention_backward, \
    .cell = cell, \
    .cell_backward = cell_backward, \
    .standardize = standardize, \
    .standardize_backward = standardize_backward, \
    .depthwise = depthwise, \
    .winograd_window = winograd_window, \
    .winograd_evaluate = winograd_evaluate, \
    .winograd_combine = winograd_combine
/* clang-format on */

/* Must succeed before kernels_blas is used. */
bool blas_load(Error *error);
