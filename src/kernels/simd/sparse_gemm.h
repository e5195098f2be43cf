/* The matrix product for an A that is mostly zeros, as pixels, one-hot rows and the outputs of ReLU
 * and dropout often are. A row of C stays in registers while the rows of B that A calls for are
 * added to it. That takes a load for each multiplication, so a piece of B is kept in L1. */
#pragma once

#include "kernels/simd/vector.h"

enum {
    PIECE_DEPTH = 64, /* a bit for each */
    PIECE_PANELS = 6,
    PIECE_ROWS = 256,
    PIECE_VECTORS = PIECE_PANELS * PANEL / LANES,
};

typedef uint32_t VecWord __attribute__((vector_size(sizeof(Vec))));
enum { WORD = 32 };

/* Whether A can be read a vector at a time, and a sample of it has enough zeros to be worth it. */
static bool is_sparse(const Gemm *p)
{
    enum { LEAST_COLUMNS = 3 * PANEL, LEAST_DEPTH = 16, SAMPLE = 64, MOST_NONZEROS = 26 };
    if (p->a_rows.offsets || p->a_depth.offsets || !p->b_padded ||
        (p->a_rows.stride != 1 && p->a_depth.stride != 1) || p->columns < LEAST_COLUMNS ||
        p->depth < LEAST_DEPTH || p->depth > UINT32_MAX || !p->rows)
        return false;
    if (p->rows <= 2) /* a tile would have too few sums, zeros or none */
        return true;
    size_t nonzeros = 0;
    uint32_t spot = 0; /* steps by the golden ratio, and so covers the depth evenly */
    for (size_t i = 0; i < SAMPLE; i++, spot += 0x9E3779B9U)
        nonzeros += p->a[p->rows * i / SAMPLE * p->a_rows.stride +
                         ((uint64_t)spot * p->depth >> WORD) * p->a_depth.stride] != 0;
    return nonzeros <= MOST_NONZEROS;
}

/* Bit k says that at[k] is not zero. */
SPECIALIZED uint32_t nonzeros_along(const float *at, size_t count)
{
    VecWord found = {0}, bit = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        bit[lane] = 1U << lane;
    for (size_t k = 0; k < count; k += LANES, bit <<= (int)LANES)
        found |= (VecWord)(vec_get(at + k, count - k) != 0) & bit;
    uint32_t bits = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        bits |= found[lane];
    return bits;
}

/* Bit k of lane i says that at[k * stride + i] is not zero. */
SPECIALIZED VecWord nonzeros_across(const float *at, size_t stride, size_t count, size_t lanes)
{
    VecWord found = {0};
    for (size_t k = count; k-- > 0;)
        found += found - (VecWord)(vec_get(at + k * stride, lanes) != 0);
    return found;
}

/* Bit k of nonzeros[i] says that A(i, k) is not zero. */
static void find_nonzeros(const Gemm *p, uint64_t *nonzeros)
{
    memset(nonzeros, 0, p->rows * sizeof *nonzeros);
    for (size_t k = 0; k < p->depth; k += WORD) {
        const float *a = p->a + k * p->a_depth.stride;
        size_t count = size_min(WORD, p->depth - k);
        for (size_t i = 0; p->a_depth.stride == 1 && i < p->rows; i++)
            nonzeros[i] |= (uint64_t)nonzeros_along(a + i * p->a_rows.stride, count) << k;
        for (size_t i = 0; p->a_depth.stride != 1 && i < p->rows; i += LANES) {
            VecWord found = nonzeros_across(a + i, p->a_depth.stride, count, p->rows - i);
            for (size_t lane = 0; lane < size_min(LANES, p->rows - i); lane++)
                nonzeros[i + lane] |= (uint64_t)found[lane] << k;
        }
    }
}

static void fetch_ahead(Prefetch *prefetch, size_t most)
{
    for (; most && prefetch->count; most--, prefetch->count--, prefetch->offsets++)
        for (size_t i = 0; i < COUNT_OF(prefetch->arrays); i++)
            __builtin_prefetch(prefetch->arrays[i] + *prefetch->offsets, 1, 2);
}

/* A product of at most a piece's size, whose columns fill all of `panels` but the last. */
SPECIALIZED void multiply_piece(const Gemm p, const uint64_t *nonzeros, Prefetch *prefetch,
                                size_t panels)
{
    const size_t vectors = panels * PANEL / LANES, whole = vectors - PANEL / LANES;
    for (size_t i = 0; i < p.rows; i++) {
        const float *a = p.a + i * p.a_rows.stride;
        float *c = p.c + gemm_axis_at(p.c_rows, i);
        fetch_ahead(prefetch, panels);
        if (!nonzeros[i] && p.accumulate && !p.bias && !p.relu)
            continue;
        Vec sums[PIECE_VECTORS] = {0};
        FOR_UP_TO (v, vectors, PIECE_VECTORS) {
            size_t left = v < whole ? LANES : p.columns - size_min(v * LANES, p.columns);
            if (left && p.accumulate)
                sums[v] = vec_get(c + panel_at(p.c_panel, v * LANES), left);
            if (left && p.bias)
                sums[v] += vec_get(p.bias + v * LANES, left);
        }
        for (uint64_t bits = nonzeros[i]; bits; bits &= bits - 1) {
            size_t k = (size_t)__builtin_ctzll(bits);
            Vec factor = vec_splat(a[k * p.a_depth.stride]);
            const float *b = p.b + k * p.b_stride;
            FOR_UP_TO (v, vectors, PIECE_VECTORS)
                sums[v] = vec_fma(factor, vec_load(b + panel_at(p.b_panel, v * LANES)), sums[v]);
        }
        FOR_UP_TO (v, vectors, PIECE_VECTORS) {
            size_t left = v < whole ? LANES : p.columns - size_min(v * LANES, p.columns);
            if (left)
                vec_put(c + panel_at(p.c_panel, v * LANES),
                        p.relu ? vec_max(vec_zero(), sums[v]) : sums[v], left);
        }
    }
}

static __attribute__((noinline)) void multiply_any_piece(const Gemm *p, const uint64_t *nonzeros,
                                                         Prefetch *prefetch)
{
    switch (divide_up(p->columns, PANEL)) { /* at least three, being an even share */
    case 3:
        multiply_piece(*p, nonzeros, prefetch, 3);
        break;
    case 4:
        multiply_piece(*p, nonzeros, prefetch, 4);
        break;
    case 5:
        multiply_piece(*p, nonzeros, prefetch, 5);
        break;
    default:
        multiply_piece(*p, nonzeros, prefetch, PIECE_PANELS);
    }
}

static void sparse_product(const Gemm *whole)
{
    const size_t panels = divide_up(whole->columns, PANEL);
    uint64_t nonzeros[PIECE_ROWS];
    Prefetch prefetch = whole->prefetch;
    Gemm p = *whole;
    for (size_t row = 0; row < whole->rows; row += PIECE_ROWS) {
        p.rows = size_min(PIECE_ROWS, whole->rows - row);
        p.c_rows.offsets = whole->c_rows.offsets ? whole->c_rows.offsets + row : NULL;
        float *c = whole->c + (p.c_rows.offsets ? 0 : row * p.c_rows.stride);
        for (size_t done = 0; done < whole->depth; done += PIECE_DEPTH) {
            p.depth = size_min(PIECE_DEPTH, whole->depth - done);
            p.a = whole->a + row * p.a_rows.stride + done * p.a_depth.stride;
            p.accumulate = whole->accumulate || done;
            p.relu = whole->relu && done + p.depth == whole->depth;
            find_nonzeros(&p, nonzeros);
            for (size_t panel = 0, left = divide_up(panels, PIECE_PANELS); left; left--) {
                size_t taken = divide_up(panels - panel, left);
                p.columns = size_min(taken * PANEL, whole->columns - panel * PANEL);
                p.b = whole->b + done * p.b_stride + panel * p.b_panel;
                p.c = c + panel * p.c_panel;
                p.bias = whole->bias && !done ? whole->bias + panel * PANEL : NULL;
                multiply_any_piece(&p, nonzeros, &prefetch);
                panel += taken;
            }
        }
    }
}
