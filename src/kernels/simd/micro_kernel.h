/* The innermost loops of simd/gemm.h: one tile of C, held in registers through a block's depth.
 *
 * Besides the list in simd/vector.h, the instruction set defines:
 *
 *   TILE_VECTORS        the width of the widest tile, in vectors: at least a panel
 *   REGISTERS           the number of vector registers
 *   CHEAP_PARTS         whether vec_store_part costs less than a branch round it
 *   vec_fma_half        vec_fma, of which only the lower half of the lanes need be right
 *   CHEAP_HALF_FMA      whether that can cost less than vec_fma
 */
#pragma once

#include <assert.h>

#include "kernels/simd/prefetch.h"

enum {
    TILE_ROWS = 8, /* each takes a general register for its pointer into A */
    STRIP_ROWS = 96,
    STRIP_COLUMNS = TILE_VECTORS * LANES,
};

/* The shape of a tile of C: [rows, vectors * LANES]. It is a constant in each micro-kernel. */
typedef struct RegisterTile {
    size_t rows, vectors;
    bool half; /* only the lower half of the last vector matters */
} RegisterTile;

/* A strip's columns of B, of which whole vectors may be read. */
typedef struct StripOfB {
    const float *data;
    size_t stride, panel;
} StripOfB;

/* A GEMM cut down to at most STRIP_ROWS, STRIP_COLUMNS and one block of depth. */
typedef struct GemmStrip {
    Gemm p;                        /* to accumulate, its addend is C */
    StripOfB b;                    /* read in place of p.b */
    const uint32_t *depth_offsets; /* a_depth as a table */
    size_t last_lanes;             /* how much of the last vector exists */
    size_t prefetch_gap;           /* rank-1 updates from one burst of p.prefetch to the next */
    bool has_epilogue;             /* more than a plain store */
    float ceiling;                 /* of p.relu */
    float bias[STRIP_COLUMNS];     /* padded with zeros */
    size_t a_offsets[STRIP_ROWS], c_offsets[STRIP_ROWS]; /* a_rows and c_rows as tables */
} GemmStrip;

typedef Vec TileSums[TILE_ROWS][TILE_VECTORS];

/* Loads and stores a row's v'th vector, of which the last may be partial. */
SPECIALIZED Vec tile_get(const float *at, size_t v, RegisterTile tile, size_t last_lanes)
{
    if (v + 1 < tile.vectors)
        return vec_load(at);
    return CHEAP_PARTS ? vec_load_part(at, last_lanes) : vec_get(at, last_lanes);
}

SPECIALIZED void tile_put(float *at, Vec value, size_t v, RegisterTile tile, size_t last_lanes)
{
    if (v + 1 < tile.vectors)
        vec_store(at, value);
    else if (CHEAP_PARTS)
        vec_store_part(at, value, last_lanes);
    else
        vec_put(at, value, last_lanes);
}

/* A row at a time, since the rows of C may overlap. */
SPECIALIZED void store_tile(const GemmStrip *strip, size_t row, TileSums sums, RegisterTile tile,
                            bool epilogue)
{
    const size_t panel = strip->p.c_panel, last_lanes = strip->last_lanes;
    const bool relu = epilogue && strip->p.relu;
    const float *const addend = epilogue ? strip->p.addend : NULL;
    const float *const gate = epilogue ? strip->p.gate : NULL;
    const float ceiling = strip->ceiling;
    float *const c = strip->p.c;
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        const size_t at = strip->c_offsets[row + i];
        Vec *line = sums[i];
        if (addend)
            FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
                line[v] += tile_get(addend + at + panel_at(panel, v * LANES), v, tile, last_lanes);
        if (relu)
            FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
                line[v] = vec_clamp(line[v], 0, ceiling);
        if (gate)
            FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
                line[v] = vec_gate(
                    tile_get(gate + at + panel_at(panel, v * LANES), v, tile, last_lanes), line[v]);
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            tile_put(c + at + panel_at(panel, v * LANES), line[v], v, tile, last_lanes);
    }
}

/* Adds the outer product of a column of A, a[i][offset], and the row of B at `b`. */
SPECIALIZED void rank1_update(TileSums sums, const float *const *a, size_t offset, const float *b,
                              size_t b_panel, RegisterTile tile)
{
    Vec b_row[TILE_VECTORS] = {0};
    FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
        b_row[v] = vec_load(b + panel_at(b_panel, v * LANES));
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        Vec a_element = vec_splat(a[i][offset]);
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            sums[i][v] = tile.half && v + 1 == tile.vectors
                             /* NOLINTNEXTLINE(bugprone-branch-clone): alike in some sets */
                             ? vec_fma_half(a_element, b_row[v], sums[i][v])
                             : vec_fma(a_element, b_row[v], sums[i][v]);
    }
}

/* Computes the tile whose first row in the strip is `row`. Its sums start as the bias. */
SPECIALIZED void micro_kernel(GemmStrip *strip, size_t row, RegisterTile tile)
{
    const Gemm *p = &strip->p;
    const size_t b_stride = strip->b.stride, b_panel = strip->b.panel;
    const float *a[TILE_ROWS] = {0}, *b = strip->b.data;
    TileSums sums = {0};
    FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
        sums[0][v] = vec_load(strip->bias + v * LANES);
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        a[i] = p->a + strip->a_offsets[row + i];
        /* Keeps the pointer in a register, or the compiler would add up each address anew. */
        __asm__("" : "+r"(a[i]));
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            sums[i][v] = sums[0][v];
    }

    const uint32_t *offset = strip->depth_offsets, *end = offset + p->depth;
    Prefetch *prefetch = &strip->p.prefetch;
    while (offset < end) {
        /* Prefetches are spread among the rank-1 updates, so that the FMA units stay busy. */
        const uint32_t *stop = end;
        if (prefetch->count) {
            prefetch_next(prefetch);
            stop = offset + size_min(strip->prefetch_gap, (size_t)(end - offset));
        }
        for (; offset < stop; b += b_stride)
            rank1_update(sums, a, *offset++, b, b_panel, tile);
    }

    if (strip->has_epilogue)
        store_tile(strip, row, sums, tile, true);
    else
        store_tile(strip, row, sums, tile, false);
}

/* The tiles of this shape from `row` to `end`. */
SPECIALIZED void micro_kernels(GemmStrip *strip, size_t row, size_t end, RegisterTile tile)
{
    for (; row < end; row += tile.rows) {
        /* Keeps constants from being hoisted into the registers that the sums need. */
        __asm__ volatile("" : "+r"(strip) : : "memory");
        micro_kernel(strip, row, tile);
    }
}

/* Besides the sums, the registers must hold a row of B and an element of A. */
SPECIALIZED size_t max_tile_rows(size_t vectors)
{
    return size_min((REGISTERS - vectors - 1) / vectors, TILE_ROWS);
}

/* With one vector the loads set the pace, and with four the gain is small. */
SPECIALIZED bool has_half_edge(size_t vectors)
{
    return CHEAP_HALF_FMA && (vectors == 2 || vectors == 3);
}

/* The dispatch functions turn a tile's shape into constants, one member each, so that a
 * micro-kernel is compiled for every shape that can occur. */
SPECIALIZED void dispatch_rows(GemmStrip *strip, size_t row, size_t end, RegisterTile tile,
                               size_t rows)
{
    if (tile.rows != rows || rows > max_tile_rows(tile.vectors))
        return;
    tile.rows = rows;
    micro_kernels(strip, row, end, tile);
}

SPECIALIZED void dispatch_half(GemmStrip *strip, size_t row, size_t end, RegisterTile tile,
                               bool half)
{
    static_assert(TILE_ROWS == 8, "a line for each height");
    if (tile.half != half)
        return;
    tile.half = half;
    dispatch_rows(strip, row, end, tile, 1);
    dispatch_rows(strip, row, end, tile, 2);
    dispatch_rows(strip, row, end, tile, 3);
    dispatch_rows(strip, row, end, tile, 4);
    dispatch_rows(strip, row, end, tile, 5);
    dispatch_rows(strip, row, end, tile, 6);
    dispatch_rows(strip, row, end, tile, 7);
    dispatch_rows(strip, row, end, tile, 8);
}

SPECIALIZED void dispatch_vectors(GemmStrip *strip, size_t row, size_t end, RegisterTile tile,
                                  size_t vectors)
{
    if (tile.vectors != vectors || vectors > TILE_VECTORS)
        return;
    tile.vectors = vectors;
    dispatch_half(strip, row, end, tile, false);
    if (has_half_edge(vectors))
        dispatch_half(strip, row, end, tile, true);
}

static __attribute__((noinline)) void run_micro_kernels(GemmStrip *strip, size_t row, size_t end,
                                                        size_t rows, size_t vectors, bool half)
{
    static_assert(TILE_VECTORS <= 4, "a line for each width");
    RegisterTile tile = {.rows = rows, .vectors = vectors, .half = half};
    dispatch_vectors(strip, row, end, tile, 1);
    dispatch_vectors(strip, row, end, tile, 2);
    dispatch_vectors(strip, row, end, tile, 3);
    dispatch_vectors(strip, row, end, tile, 4);
}

/* Tiles are of nearly equal height, because a short one has too few independent sums to hide the
 * latency of an FMA. */
static void gemm_strip(GemmStrip *strip, size_t columns)
{
    const Gemm *p = &strip->p;
    const size_t vectors = divide_up(columns, LANES);
    strip->last_lanes = columns - (vectors - 1) * LANES;
    for (size_t j = 0; j < columns; j += LANES)
        vec_store(strip->bias + j, p->bias ? vec_get(p->bias + j, columns - j) : vec_zero());

    bool half = has_half_edge(vectors) && strip->last_lanes <= LANES / 2;
    size_t tiles = divide_up(p->rows, max_tile_rows(vectors));
    size_t rows = p->rows / tiles, taller_end = p->rows % tiles * (rows + 1);
    if (taller_end)
        run_micro_kernels(strip, 0, taller_end, rows + 1, vectors, half);
    run_micro_kernels(strip, taller_end, p->rows, rows, vectors, half);
}
