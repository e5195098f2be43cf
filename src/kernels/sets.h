/* Private to kernels/: the tables that dispatch.c chooses from. */
#pragma once

#include "kernels/kernels.h"

extern const Kernels kernels_reference, kernels_blas, kernels_avx2, kernels_avx512, kernels_neon;

void reference_depthwise(const Depthwise *p);
void reference_winograd_window(const WinogradTile *tile);
void reference_winograd_evaluate(const WinogradTile *tile);
void reference_winograd_combine(const WinogradTile *tile);

/* Must succeed before kernels_blas is used. */
bool blas_load(Error *error);
