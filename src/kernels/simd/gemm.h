/* GEMM without packing. Elements of A are read through offset tables and broadcast, and rows of B
 * are read a panel at a time. From the outermost loop in:
 *
 *   dense_gemm     blocks of depth and of rows, sized for the caches
 *   gemm_block     strips of columns, each one register tile wide
 *   gemm_strip     register tiles, down a strip
 *   micro_kernel   one tile of C, held in registers through the block's depth
 *
 * Besides the list in simd/vector.h, the instruction set defines:
 *
 *   TILE_VECTORS        the width of the widest tile, in vectors: at least a panel
 *   REGISTERS           the number of vector registers
 *   FREE_MASKED_LOADS   whether vec_load_part costs no more than vec_load
 *   vec_fma_half        vec_fma, of which only the lower half of the lanes need be right
 *   CHEAP_HALF_FMA      whether that can cost less than vec_fma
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
typedef enum TileEdge {
    EDGE_FULL,   /* all of it */
    EDGE_MASKED, /* the lanes that exist */
    EDGE_HALF,   /* likewise, and they are all in the lower half */
} TileEdge;

/* The shape of a tile of C: [rows, vectors * LANES]. It is a constant in each micro-kernel. */
typedef struct RegisterTile {
    size_t rows, vectors;
    TileEdge edge;
} RegisterTile;

/* A GEMM cut down to one tile's width, one block of rows and one block of depth. */
typedef struct GemmStrip {
    Gemm p;
    const uint32_t *depth_offsets;                     /* a_depth as a table */
    size_t last_lanes;                                 /* how much of the last vector exists */
    size_t a_offsets[ROW_BLOCK], c_offsets[ROW_BLOCK]; /* a_rows and c_rows as tables */
} GemmStrip;

typedef Vec TileSums[TILE_ROWS][TILE_VECTORS];

SPECIALIZED void store_tile(const GemmStrip *strip, size_t row, TileSums sums, RegisterTile tile,
                            bool accumulate, bool relu)
{
    const size_t panel = strip->p.c_panel, last_lanes = strip->last_lanes;
    float *const c = strip->p.c;
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        float *c_row = c + strip->c_offsets[row + i];
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS) {
            float *at = c_row + panel_at(panel, v * LANES);
            size_t lanes = v + 1 == tile.vectors ? last_lanes : LANES;
            Vec value = accumulate ? sums[i][v] + vec_get(at, lanes) : sums[i][v];
            vec_put(at, relu ? vec_max(vec_zero(), value) : value, lanes);
        }
    }
}

/* Adds the outer product of a column of A, a[i][offset], and the row of B at `b`. */
SPECIALIZED void rank1_update(TileSums sums, const float *const *a, size_t offset, const float *b,
                              size_t b_panel, RegisterTile tile, size_t last_lanes)
{
    Vec b_row[TILE_VECTORS] = {0};
    FOR_UP_TO (v, tile.vectors, TILE_VECTORS) {
        const float *at = b + panel_at(b_panel, v * LANES);
        bool part = tile.edge != EDGE_FULL && v + 1 == tile.vectors;
        b_row[v] = part ? vec_load_part(at, last_lanes) : vec_load(at);
    }
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        Vec a_element = vec_splat(a[i][offset]);
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            sums[i][v] = tile.edge == EDGE_HALF && v + 1 == tile.vectors
                             /* NOLINTNEXTLINE(bugprone-branch-clone): alike in some sets */
                             ? vec_fma_half(a_element, b_row[v], sums[i][v])
                             : vec_fma(a_element, b_row[v], sums[i][v]);
    }
}

/* Computes the tile whose first row in the strip is `row`. Its sums start as the bias. */
SPECIALIZED void micro_kernel(GemmStrip *strip, size_t row, RegisterTile tile)
{
    const Gemm *p = &strip->p;
    const size_t last_lanes = strip->last_lanes, b_stride = p->b_stride, b_panel = p->b_panel;
    const float *a[TILE_ROWS] = {0}, *b = p->b;
    TileSums sums = {0};
    FOR_UP_TO (v, tile.vectors, TILE_VECTORS) {
        size_t lanes = v + 1 == tile.vectors ? last_lanes : LANES;
        sums[0][v] = p->bias ? vec_get(p->bias + v * LANES, lanes) : vec_zero();
    }
    FOR_UP_TO (i, tile.rows, TILE_ROWS) {
        a[i] = p->a + strip->a_offsets[row + i];
        /* Keeps the pointer in a register, or the compiler would add up each address anew. */
        __asm__("" : "+r"(a[i]));
        FOR_UP_TO (v, tile.vectors, TILE_VECTORS)
            sums[i][v] = sums[0][v];
    }

    const uint32_t *offset = strip->depth_offsets, *end = offset + p->depth;
    Prefetch *prefetch = &strip->p.prefetch;
    /* A rank-1 update follows every second prefetch, so that the FMA units stay busy. */
    for (; prefetch->count && end - offset >= 2; prefetch->count--, prefetch->offsets++) {
        UNROLL
        for (size_t i = 0; i < COUNT_OF(prefetch->arrays); i++) {
            prefetch_for_writing(prefetch->arrays[i] + *prefetch->offsets);
            if (i % 2) {
                rank1_update(sums, a, *offset++, b, b_panel, tile, last_lanes);
                b += b_stride;
            }
        }
    }
#pragma GCC unroll 2
    for (; offset < end; b += b_stride)
        rank1_update(sums, a, *offset++, b, b_panel, tile, last_lanes);

    if (p->accumulate)
        store_tile(strip, row, sums, tile, true, p->relu);
    else if (p->relu)
        store_tile(strip, row, sums, tile, false, true);
    else
        store_tile(strip, row, sums, tile, false, false);
}

/* Besides the sums, the registers must hold a row of B, an element of A and perhaps a mask. */
SPECIALIZED size_t max_tile_rows(size_t vectors, TileEdge edge)
{
    size_t spare = REGISTERS - vectors - 1 - (!FREE_MASKED_LOADS && edge != EDGE_FULL);
    return size_min(spare / vectors, TILE_ROWS);
}

/* The dispatch functions turn a tile's shape into constants, one member each, so that a
 * micro-kernel is compiled for every shape that can occur. */
SPECIALIZED void dispatch_rows(GemmStrip *strip, size_t row, RegisterTile tile, size_t rows)
{
    if (tile.rows == rows && rows <= max_tile_rows(tile.vectors, tile.edge))
        micro_kernel(strip, row,
                     (RegisterTile){.rows = rows, .vectors = tile.vectors, .edge = tile.edge});
}

SPECIALIZED void dispatch_edge(GemmStrip *strip, size_t row, RegisterTile tile, TileEdge edge)
{
    static_assert(TILE_ROWS == 8, "a line for each height");
    if (tile.edge != edge)
        return;
    tile.edge = edge;
    dispatch_rows(strip, row, tile, 1);
    dispatch_rows(strip, row, tile, 2);
    dispatch_rows(strip, row, tile, 3);
    dispatch_rows(strip, row, tile, 4);
    dispatch_rows(strip, row, tile, 5);
    dispatch_rows(strip, row, tile, 6);
    dispatch_rows(strip, row, tile, 7);
    dispatch_rows(strip, row, tile, 8);
}

SPECIALIZED void dispatch_vectors(GemmStrip *strip, size_t row, RegisterTile tile, size_t vectors)
{
    if (tile.vectors != vectors || vectors > TILE_VECTORS)
        return;
    tile.vectors = vectors;
    dispatch_edge(strip, row, tile, EDGE_MASKED);
    if (!FREE_MASKED_LOADS)
        dispatch_edge(strip, row, tile, EDGE_FULL);
    if (CHEAP_HALF_FMA && vectors > 1)
        dispatch_edge(strip, row, tile, EDGE_HALF);
}

/* Not inlined, or constants would be hoisted out of the loop over tiles and into the registers that
 * the sums need. */
static __attribute__((noinline)) void run_micro_kernel(GemmStrip *strip, size_t row, size_t rows,
                                                       size_t vectors, TileEdge edge)
{
    static_assert(TILE_VECTORS <= 4, "a line for each width");
    RegisterTile tile = {.rows = rows, .vectors = vectors, .edge = edge};
    dispatch_vectors(strip, row, tile, 1);
    dispatch_vectors(strip, row, tile, 2);
    dispatch_vectors(strip, row, tile, 3);
    dispatch_vectors(strip, row, tile, 4);
}

/* Tiles are of nearly equal height, because a short one has too few independent sums to hide the
 * latency of an FMA. */
static void gemm_strip(GemmStrip *strip, size_t vectors)
{
    bool half = CHEAP_HALF_FMA && vectors > 1 && strip->last_lanes <= LANES / 2;
    TileEdge edge = half ? EDGE_HALF : EDGE_MASKED;
    if (!FREE_MASKED_LOADS && (strip->last_lanes == LANES || strip->p.b_padded))
        edge = EDGE_FULL;
    size_t end = strip->p.rows, rows = max_tile_rows(vectors, edge), tiles = divide_up(end, rows);
    for (size_t row = 0; row < end; row += rows, tiles--) {
        while (end - row <= tiles * (rows - 1))
            rows--;
        run_micro_kernel(strip, row, rows, vectors, edge);
    }
}

/* One block of rows and depth. Strips are whole panels and of nearly equal width, since a narrow
 * one would load more for each multiplication; the last may have part of a panel more. */
static void gemm_block(GemmStrip *strip, size_t columns)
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
        gemm_strip(strip, divide_up(taken, LANES));
        columns -= taken;
        if (!columns)
            return;
        p->b += panels * p->b_panel;
        p->c += panels * p->c_panel;
        p->bias = p->bias ? p->bias + taken : NULL;
    }
}

/* If B is contiguous, a full vector read at the end of a row runs harmlessly into the next rows,
 * which saves a masked load. Returns how many rows may be read so, or 0 if B is too shallow to
 * repay a separate block for the last ones. */
static size_t rows_safe_to_overread(const Gemm *p)
{
    enum { WORTHWHILE_DEPTH = 128 };
    bool gapless = p->b_panel == PANEL && p->b_stride == p->columns;
    if (FREE_MASKED_LOADS || !gapless || p->columns % LANES == 0 || p->depth < WORTHWHILE_DEPTH)
        return 0;
    return p->depth - divide_up(LANES, p->columns);
}

static void dense_gemm(const Gemm *whole)
{
    uint32_t strided_offsets[DEPTH_BLOCK];
    const GemmAxis along = whole->a_depth;
    /* Vectors that straddle cache lines load slowly from L2, so such a B gets blocks that fit L1.
     */
    size_t max_depth = whole->b_stride % LANES ? DEPTH_BLOCK / 4 : DEPTH_BLOCK;
    /* Offsets within a block must fit in 32 bits. */
    max_depth = size_min(max_depth, UINT32_MAX / size_max(along.stride, 1) + 1);
    size_t block = divide_up(whole->depth, size_max(divide_up(whole->depth, max_depth), 1));
    for (size_t k = 0; k < block && !along.offsets; k++)
        strided_offsets[k] = (uint32_t)(k * along.stride);

    GemmStrip strip;
    Gemm *p = &strip.p;
    *p = *whole;
    size_t done = 0, padded = rows_safe_to_overread(whole);
    do {
        p->depth = size_min(block, (done < padded ? padded : whole->depth) - done);
        p->b_padded = whole->b_padded || done < padded;
        p->a = whole->a + (along.offsets ? 0 : done * along.stride);
        p->relu = whole->relu && done + p->depth == whole->depth;
        p->accumulate = whole->accumulate || done;
        strip.depth_offsets = along.offsets ? along.offsets + done : strided_offsets;
        for (size_t row = 0; row < whole->rows; row += ROW_BLOCK) {
            p->rows = size_min(ROW_BLOCK, whole->rows - row);
            for (size_t i = 0; i < p->rows; i++) {
                strip.a_offsets[i] = gemm_axis_at(whole->a_rows, row + i);
                strip.c_offsets[i] = gemm_axis_at(whole->c_rows, row + i);
            }
            p->b = whole->b + done * p->b_stride;
            p->c = whole->c;
            p->bias = done ? NULL : whole->bias;
            gemm_block(&strip, whole->columns);
        }
        done += p->depth;
    } while (done < whole->depth);
}

static void gemm(const Gemm *p)
{
    if (prefers_sparse_gemm(p))
        sparse_gemm(p);
    else
        dense_gemm(p);
}
