/* GEMM for an A that is mostly zeros, as pixels, one-hot rows and the outputs of ReLU and dropout
 * often are. A row of C stays in registers while, for each nonzero A(i, k), a multiple of row k of
 * B is added to it. That takes a load for each FMA, so B is cut into blocks that stay in L1. */
#pragma once

#include "kernels/simd/prefetch.h"

/* The largest block that the micro-kernel takes. */
enum {
    SPARSE_DEPTH = 64, /* the bits of a uint64_t, which marks the nonzeros of a row */
    SPARSE_PANELS = 6,
    SPARSE_ROWS = 256,
    SPARSE_VECTORS = SPARSE_PANELS * PANEL / LANES,
};

enum { LANE_BITS = 32 };

/* Whether A can be read a vector at a time, and a sample of it has enough zeros to be worth it. */
static bool prefers_sparse_gemm(const Gemm *p)
{
    enum { MIN_COLUMNS = 3 * PANEL, MIN_DEPTH = 16, SAMPLES = 64, MAX_NONZEROS = 26 };
    const uint32_t golden_ratio = 0x9E3779B9U; /* its fractional part, times 2^32 */
    if (p->a_rows.offsets || p->a_depth.offsets || !p->b_padded || p->rows_apart)
        return false;
    if (p->a_rows.stride != 1 && p->a_depth.stride != 1)
        return false;
    if (p->columns < MIN_COLUMNS || p->depth < MIN_DEPTH || p->depth > UINT32_MAX || !p->rows)
        return false;
    if (p->rows <= 2) /* too few for a register tile to be faster, even if A is dense */
        return true;
    size_t nonzeros = 0;
    uint32_t fraction = 0; /* of the depth; steps of the golden ratio cover it evenly */
    for (size_t i = 0; i < SAMPLES; i++, fraction += golden_ratio) {
        size_t row = p->rows * i / SAMPLES, k = (uint64_t)fraction * p->depth >> 32;
        nonzeros += p->a[row * p->a_rows.stride + k * p->a_depth.stride] != 0;
    }
    return nonzeros <= MAX_NONZEROS;
}

/* Bit k says that at[k] is not zero. */
SPECIALIZED uint32_t nonzeros_of_row(const float *at, size_t count)
{
    VecUint found = {0}, bit = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        bit[lane] = 1U << lane;
    for (size_t k = 0; k < count; k += LANES, bit <<= (int)LANES)
        found |= (VecUint)(vec_get(at + k, count - k) != 0) & bit;
    uint32_t bits = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        bits |= found[lane];
    return bits;
}

/* Bit k of lane i says that at[k * stride + i] is not zero. */
SPECIALIZED VecUint nonzeros_of_columns(const float *at, size_t stride, size_t count, size_t lanes)
{
    VecUint found = {0};
    for (size_t k = count; k-- > 0;)
        found += found - (VecUint)(vec_get(at + k * stride, lanes) != 0); /* true is -1 */
    return found;
}

/* Bit k of nonzeros[i] says that A(i, k) is not zero. */
static void find_nonzeros(const Gemm *p, uint64_t *nonzeros)
{
    memset(nonzeros, 0, p->rows * sizeof *nonzeros);
    for (size_t k = 0; k < p->depth; k += LANE_BITS) {
        const float *a = p->a + k * p->a_depth.stride;
        size_t count = size_min(LANE_BITS, p->depth - k);
        for (size_t i = 0; p->a_depth.stride == 1 && i < p->rows; i++)
            nonzeros[i] |= (uint64_t)nonzeros_of_row(a + i * p->a_rows.stride, count) << k;
        for (size_t i = 0; p->a_depth.stride != 1 && i < p->rows; i += LANES) {
            VecUint found = nonzeros_of_columns(a + i, p->a_depth.stride, count, p->rows - i);
            for (size_t lane = 0; lane < size_min(LANES, p->rows - i); lane++)
                nonzeros[i + lane] |= (uint64_t)found[lane] << k;
        }
    }
}

/* Computes one block. Its columns fill `panels` panels, of which only the last may be partial. */
SPECIALIZED void sparse_micro_kernel(const Gemm p, const uint64_t *nonzeros, Prefetch *prefetch,
                                     bool add_last, size_t panels)
{
    const size_t vectors = panels * PANEL / LANES, whole = vectors - PANEL / LANES;
    for (size_t i = 0; i < p.rows; i++) {
        const float *a = p.a + i * p.a_rows.stride;
        float *c = p.c + gemm_axis_at(p.c_rows, i);
        prefetch_some(prefetch, panels);
        if (!nonzeros[i] && p.accumulate && !p.bias && !p.relu && !p.gate && !p.addend)
            continue;
        Vec sums[SPARSE_VECTORS] = {0};
        FOR_UP_TO (v, vectors, SPARSE_VECTORS) {
            size_t left = v < whole ? LANES : p.columns - size_min(v * LANES, p.columns);
            if (left && p.accumulate && !add_last)
                sums[v] = vec_get(c + panel_at(p.c_panel, v * LANES), left);
            if (left && p.bias)
                sums[v] += vec_get(p.bias + v * LANES, left);
        }
        for (uint64_t bits = nonzeros[i]; bits; bits &= bits - 1) {
            size_t k = (size_t)__builtin_ctzll(bits);
            Vec factor = vec_splat(a[k * p.a_depth.stride]);
            const float *b = p.b + k * p.b_stride;
            FOR_UP_TO (v, vectors, SPARSE_VECTORS)
                sums[v] = vec_fma(factor, vec_load(b + panel_at(p.b_panel, v * LANES)), sums[v]);
        }
        FOR_UP_TO (v, vectors, SPARSE_VECTORS) {
            size_t left = v < whole ? LANES : p.columns - size_min(v * LANES, p.columns);
            if (left && p.accumulate && add_last)
                sums[v] += vec_get(c + panel_at(p.c_panel, v * LANES), left);
            if (left && p.addend)
                sums[v] += vec_get(p.addend + (c - p.c) + panel_at(p.c_panel, v * LANES), left);
            if (p.relu)
                sums[v] = vec_rectify(p.relu, sums[v]);
            if (left && p.gate)
                sums[v] = vec_gate(
                    vec_get(p.gate + (c - p.c) + panel_at(p.c_panel, v * LANES), left), sums[v]);
            if (left)
                vec_put(c + panel_at(p.c_panel, v * LANES), sums[v], left);
        }
    }
}

static __attribute__((noinline)) void
run_sparse_micro_kernel(const Gemm *p, const uint64_t *nonzeros, Prefetch *prefetch, bool add_last)
{
    /* Three or more panels, shared out evenly, leave no block with fewer than three. */
    switch (divide_up(p->columns, PANEL)) {
    case 3:
        sparse_micro_kernel(*p, nonzeros, prefetch, add_last, 3);
        break;
    case 4:
        sparse_micro_kernel(*p, nonzeros, prefetch, add_last, 4);
        break;
    case 5:
        sparse_micro_kernel(*p, nonzeros, prefetch, add_last, 5);
        break;
    default:
        sparse_micro_kernel(*p, nonzeros, prefetch, add_last, SPARSE_PANELS);
    }
}

static void sparse_gemm(const Gemm *whole)
{
    const size_t panels = divide_up(whole->columns, PANEL);
    /* Starting from C saves an addition, but makes the whole depth one chain of roundings. */
    const bool add_last = whole->depth > LONGEST_CHAIN;
    uint64_t nonzeros[SPARSE_ROWS];
    Prefetch prefetch = whole->prefetch;
    Gemm p = *whole;
    for (size_t row = 0; row < whole->rows; row += SPARSE_ROWS) {
        p.rows = size_min(SPARSE_ROWS, whole->rows - row);
        p.c_rows.offsets = whole->c_rows.offsets ? whole->c_rows.offsets + row : NULL;
        float *c = whole->c + (p.c_rows.offsets ? 0 : row * p.c_rows.stride);
        for (size_t done = 0; done < whole->depth; done += SPARSE_DEPTH) {
            p.depth = size_min(SPARSE_DEPTH, whole->depth - done);
            p.a = whole->a + row * p.a_rows.stride + done * p.a_depth.stride;
            p.accumulate = whole->accumulate || done;
            const bool last = done + p.depth == whole->depth;
            p.relu = last ? whole->relu : NO_RELU;
            find_nonzeros(&p, nonzeros);
            for (size_t panel = 0, left = divide_up(panels, SPARSE_PANELS); left; left--) {
                size_t taken = divide_up(panels - panel, left);
                p.columns = size_min(taken * PANEL, whole->columns - panel * PANEL);
                p.b = whole->b + done * p.b_stride + panel * p.b_panel;
                p.c = c + panel * p.c_panel;
                p.addend = whole->addend && last ? whole->addend + (p.c - whole->c) : NULL;
                p.gate = whole->gate && last ? whole->gate + (p.c - whole->c) : NULL;
                p.bias = whole->bias && !done ? whole->bias + panel * PANEL : NULL;
                run_sparse_micro_kernel(&p, nonzeros, &prefetch, add_last);
                panel += taken;
            }
        }
    }
}
