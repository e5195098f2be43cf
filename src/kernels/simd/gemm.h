/* The matrix product. Elements of A are broadcast from wherever they lie and rows of B are read a
 * panel at a time, so nothing is repacked. Besides vector.h's list, the set defines:
 *
 *   TILE_VECTORS   the widest tile of C, in vectors: at least a panel
 *   REGISTERS      how many vectors fit in registers
 *   FREE_MASKS     whether vec_load_part costs no more than vec_load
 *   CHEAP_HALVES   whether vec_fma_half, which need only compute the lower lanes, can cost less
 */
#pragma once

#include <assert.h>

#include "kernels/simd/sparse_gemm.h"

enum {
    TILE_ROWS = 8,     /* each takes a general register for its pointer into A */
    DEPTH_BLOCK = 512, /* with ROW_BLOCK, keeps the parts of A and B in use within L2 */
    ROW_BLOCK = 96,
};

/* How much of the last vector in a row of B is read. */
typedef enum Edge { EDGE_WHOLE, EDGE_PART, EDGE_HALF /* at most */ } Edge;

/* The size of a tile, which is known at compile time wherever it is used. */
typedef struct Tile {
    size_t rows, vectors;
    Edge edge;
} Tile;

/* A product cut down to one tile's width, one block of rows and one block of depth. */
typedef struct Strip {
    Gemm p;
    const uint32_t *steps; /* a_depth as a table */
    size_t last_lanes;     /* how much of the last vector exists */
    size_t a_at[ROW_BLOCK], c_at[ROW_BLOCK];
} Strip;

typedef Vec Sums[TILE_ROWS][TILE_VECTORS];

SPECIALIZED void store_tile(const Strip *strip, size_t row, Sums sums, Tile tile, bool accumulate,
                            bool relu)
{
    const size_t panel = strip->p.c_panel, last_lanes = strip->last_lanes;
    float *const c = strip->p.c;
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        float *line = c + strip->c_at[row + i];
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS) {
            float *at = line + panel_at(panel, v * LANES);
            size_t lanes = v + 1 == tile.vectors ? last_lanes : LANES;
            Vec value = accumulate ? sums[i][v] + vec_get(at, lanes) : sums[i][v];
            vec_put(at, relu ? vec_max(vec_zero(), value) : value, lanes);
        }
    }
}

/* One step along the depth: adds the outer product of a column of A and the row of B at `b`. */
SPECIALIZED void add_step(Sums sums, const float *const *a, size_t step, const float *b,
                          size_t b_panel, Tile tile, size_t last_lanes)
{
    Vec right[TILE_VECTORS] = {0};
    FOR_UP_TO (v, tile.vectors, TILE_VECTORS) {
        const float *at = b + panel_at(b_panel, v * LANES);
        bool part = tile.edge != EDGE_WHOLE && v + 1 == tile.vectors;
        right[v] = part ? vec_load_part(at, last_lanes) : vec_load(at);
    }
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        Vec left = vec_splat(a[i][step]);
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            sums[i][v] = tile.edge == EDGE_HALF && v + 1 == tile.vectors
                             /* NOLINTNEXTLINE(bugprone-branch-clone): alike in some sets */
                             ? vec_fma_half(left, right[v], sums[i][v])
                             : vec_fma(left, right[v], sums[i][v]);
    }
}

/* The strip's rows from `row`, with every sum in a register. */
SPECIALIZED void multiply_tile(Strip *strip, size_t row, Tile tile)
{
    const Gemm *p = &strip->p;
    const size_t last_lanes = strip->last_lanes, b_stride = p->b_stride, b_panel = p->b_panel;
    const float *a[TILE_ROWS] = {0}, *b = p->b;
    Sums sums = {0};
    FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
        sums[0][v] = p->bias
                         ? vec_get(p->bias + v * LANES, v + 1 == tile.vectors ? last_lanes : LANES)
                         : vec_zero();
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        a[i] = p->a + strip->a_at[row + i];
        __asm__("" : "+r"(a[i])); /* or the compiler saves a register and spends an addition */
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            sums[i][v] = sums[0][v];
    }

    const uint32_t *step = strip->steps, *end = step + p->depth;
    Prefetch *prefetch = &strip->p.prefetch;
    for (; prefetch->count && end - step >= 2; prefetch->count--, prefetch->offsets++) {
        UNROLL
        for (size_t i = 0; i < COUNT_OF(prefetch->arrays); i++) {
            __builtin_prefetch(prefetch->arrays[i] + *prefetch->offsets, 1, 2);
            if (i % 2) { /* spread out, so that the multipliers never stop for them */
                add_step(sums, a, *step++, b, b_panel, tile, last_lanes);
                b += b_stride;
            }
        }
    }
#pragma GCC unroll 2
    for (; step < end; b += b_stride)
        add_step(sums, a, *step++, b, b_panel, tile, last_lanes);

    if (p->accumulate)
        store_tile(strip, row, sums, tile, true, p->relu);
    else if (p->relu)
        store_tile(strip, row, sums, tile, false, true);
    else
        store_tile(strip, row, sums, tile, false, false);
}

/* Besides its sums, a tile has in registers a row of B, an element of A and perhaps a mask. */
SPECIALIZED size_t tallest_tile(size_t vectors, Edge edge)
{
    size_t spare = REGISTERS - vectors - 1 - (!FREE_MASKS && edge != EDGE_WHOLE);
    return size_min(spare / vectors, TILE_ROWS);
}

/* These turn a tile's size into constants, and so compile multiply_tile for each that can occur. */
SPECIALIZED void try_height(Strip *strip, size_t row, Tile tile, size_t rows)
{
    if (tile.rows == rows && rows <= tallest_tile(tile.vectors, tile.edge))
        multiply_tile(strip, row, (Tile){rows, tile.vectors, tile.edge});
}

SPECIALIZED void try_edge(Strip *strip, size_t row, Tile tile, Edge edge)
{
    static_assert(TILE_ROWS == 8, "a line for each height");
    if (tile.edge != edge)
        return;
    tile.edge = edge;
    try_height(strip, row, tile, 1);
    try_height(strip, row, tile, 2);
    try_height(strip, row, tile, 3);
    try_height(strip, row, tile, 4);
    try_height(strip, row, tile, 5);
    try_height(strip, row, tile, 6);
    try_height(strip, row, tile, 7);
    try_height(strip, row, tile, 8);
}

SPECIALIZED void try_width(Strip *strip, size_t row, Tile tile, size_t vectors)
{
    if (tile.vectors != vectors || vectors > TILE_VECTORS)
        return;
    tile.vectors = vectors;
    try_edge(strip, row, tile, EDGE_PART);
    if (!FREE_MASKS)
        try_edge(strip, row, tile, EDGE_WHOLE);
    if (CHEAP_HALVES && vectors > 1)
        try_edge(strip, row, tile, EDGE_HALF);
}

/* Not inlined, or constants would be hoisted out of the loop over tiles and into the registers that
 * the sums need. */
static __attribute__((noinline)) void multiply_any_tile(Strip *strip, size_t row, size_t rows,
                                                        size_t vectors, Edge edge)
{
    static_assert(TILE_VECTORS <= 4, "a line for each width");
    Tile tile = {rows, vectors, edge};
    try_width(strip, row, tile, 1);
    try_width(strip, row, tile, 2);
    try_width(strip, row, tile, 3);
    try_width(strip, row, tile, 4);
}

/* Tiles are of nearly equal height, since a low one has too few sums to keep the multipliers busy.
 */
static void multiply_strip(Strip *strip, size_t vectors)
{
    bool half = CHEAP_HALVES && vectors > 1 && strip->last_lanes <= LANES / 2;
    Edge edge = half ? EDGE_HALF : EDGE_PART;
    if (!FREE_MASKS && (strip->last_lanes == LANES || strip->p.b_padded))
        edge = EDGE_WHOLE;
    size_t end = strip->p.rows, rows = tallest_tile(vectors, edge), tiles = divide_up(end, rows);
    for (size_t row = 0; row < end; row += rows, tiles--) {
        while (end - row <= tiles * (rows - 1))
            rows--;
        multiply_any_tile(strip, row, rows, vectors, edge);
    }
}

/* One block of rows and depth. Strips are whole panels and of nearly equal width, since a narrow
 * one would load more for each multiplication; the last may have part of a panel more. */
static void multiply_block(Strip *strip, size_t columns)
{
    enum { WIDEST = TILE_VECTORS * LANES };
    Gemm *p = &strip->p;
    while (columns) {
        size_t panels = divide_up(columns, PANEL), taken = columns;
        if (columns > WIDEST) {
            panels = divide_up(panels, divide_up(panels, WIDEST / PANEL));
            taken = panels * PANEL;
        }
        strip->last_lanes = (taken - 1) % LANES + 1;
        multiply_strip(strip, divide_up(taken, LANES));
        if (!(columns -= taken))
            return;
        p->b += panels * p->b_panel;
        p->c += panels * p->c_panel;
        p->bias = p->bias ? p->bias + taken : NULL;
    }
}

/* Where B's rows follow each other without a gap, each serves as padding to those before it.
 * Returns how many are padded so, if that is worth taking the last ones apart. */
static size_t rows_padded_by_the_next(const Gemm *p)
{
    enum { WORTHWHILE_DEPTH = 128 };
    bool gapless = p->b_panel == PANEL && p->b_stride == p->columns;
    if (FREE_MASKS || !gapless || p->columns % LANES == 0 || p->depth < WORTHWHILE_DEPTH)
        return 0;
    return p->depth - divide_up(LANES, p->columns);
}

static void dense_product(const Gemm *whole)
{
    uint32_t even_steps[DEPTH_BLOCK];
    const GemmAxis along = whole->a_depth;
    /* Vectors that straddle cache lines are slow to come from L2, so such a B is kept within L1. */
    size_t longest = whole->b_stride % LANES ? DEPTH_BLOCK / 4 : DEPTH_BLOCK;
    longest = size_min(longest, UINT32_MAX / size_max(along.stride, 1) + 1);
    size_t block = divide_up(whole->depth, size_max(divide_up(whole->depth, longest), 1));
    for (size_t k = 0; k < block && !along.offsets; k++)
        even_steps[k] = (uint32_t)(k * along.stride);

    Strip strip;
    Gemm *p = &strip.p;
    *p = *whole;
    size_t done = 0, padded = rows_padded_by_the_next(whole);
    do {
        p->depth = size_min(block, (done < padded ? padded : whole->depth) - done);
        p->b_padded = whole->b_padded || done < padded;
        p->a = whole->a + (along.offsets ? 0 : done * along.stride);
        p->relu = whole->relu && done + p->depth == whole->depth;
        p->accumulate = whole->accumulate || done;
        strip.steps = along.offsets ? along.offsets + done : even_steps;
        for (size_t row = 0; row < whole->rows; row += ROW_BLOCK) {
            p->rows = size_min(ROW_BLOCK, whole->rows - row);
            for (size_t i = 0; i < p->rows; i++) {
                strip.a_at[i] = gemm_axis_at(whole->a_rows, row + i);
                strip.c_at[i] = gemm_axis_at(whole->c_rows, row + i);
            }
            p->b = whole->b + done * p->b_stride;
            p->c = whole->c;
            p->bias = done ? NULL : whole->bias;
            multiply_block(&strip, whole->columns);
        }
        done += p->depth;
    } while (done < whole->depth);
}

static void product(const Gemm *p)
{
    if (is_sparse(p))
        sparse_product(p);
    else
        dense_product(p);
}
