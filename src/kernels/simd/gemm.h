/* GEMM without packing. Elements of A are read through offset tables and broadcast, and rows of B
 * are read a panel at a time. From the outermost loop in:
 *
 *   gemm_batch     blocks of depth and of rows, sized for the caches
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
    Gemm p;                                            /* to accumulate, its addend is C */
    const uint32_t *depth_offsets;                     /* a_depth as a table */
    size_t last_lanes;                                 /* how much of the last vector exists */
    bool has_epilogue;                                 /* more than a plain store */
    float ceiling;                                     /* of p.relu */
    float bias[TILE_VECTORS * LANES];                  /* padded with zeros */
    size_t first_row;                                  /* of the block that the tables hold */
    size_t a_offsets[ROW_BLOCK], c_offsets[ROW_BLOCK]; /* a_rows and c_rows as tables */
} GemmStrip;

typedef Vec TileSums[TILE_ROWS][TILE_VECTORS];

/* Loads and stores a row's v'th vector, of which the last may be partial. */
SPECIALIZED Vec tile_get(const float *at, size_t v, RegisterTile tile, size_t last_lanes)
{
    if (v + 1 < tile.vectors)
        return vec_load(at);
    return FREE_MASKED_LOADS ? vec_load_part(at, last_lanes) : vec_get(at, last_lanes);
}

SPECIALIZED void tile_put(float *at, Vec value, size_t v, RegisterTile tile, size_t last_lanes)
{
    if (v + 1 < tile.vectors)
        vec_store(at, value);
    else if (FREE_MASKED_LOADS)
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
        if (prefetch->count && end - offset >= 2) {
            prefetch_next(prefetch);
            stop = offset + 2;
        }
#pragma GCC unroll 2
        for (; offset < stop; b += b_stride)
            rank1_update(sums, a, *offset++, b, b_panel, tile, last_lanes);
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

/* Besides the sums, the registers must hold a row of B, an element of A and perhaps a mask. */
SPECIALIZED size_t max_tile_rows(size_t vectors, TileEdge edge)
{
    size_t spare = REGISTERS - vectors - 1 - (!FREE_MASKED_LOADS && edge != EDGE_FULL);
    return size_min(spare / vectors, TILE_ROWS);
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
    if (tile.rows != rows || rows > max_tile_rows(tile.vectors, tile.edge))
        return;
    tile.rows = rows;
    micro_kernels(strip, row, end, tile);
}

SPECIALIZED void dispatch_edge(GemmStrip *strip, size_t row, size_t end, RegisterTile tile,
                               TileEdge edge)
{
    static_assert(TILE_ROWS == 8, "a line for each height");
    if (tile.edge != edge)
        return;
    tile.edge = edge;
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
    dispatch_edge(strip, row, end, tile, EDGE_MASKED);
    if (!FREE_MASKED_LOADS)
        dispatch_edge(strip, row, end, tile, EDGE_FULL);
    if (has_half_edge(vectors))
        dispatch_edge(strip, row, end, tile, EDGE_HALF);
}

static __attribute__((noinline)) void run_micro_kernels(GemmStrip *strip, size_t row, size_t end,
                                                        size_t rows, size_t vectors, TileEdge edge)
{
    static_assert(TILE_VECTORS <= 4, "a line for each width");
    RegisterTile tile = {.rows = rows, .vectors = vectors, .edge = edge};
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
    TileEdge edge = half ? EDGE_HALF : EDGE_MASKED;
    if (!FREE_MASKED_LOADS && (strip->last_lanes == LANES || p->b_padded))
        edge = EDGE_FULL;
    size_t tiles = divide_up(p->rows, max_tile_rows(vectors, edge));
    size_t rows = p->rows / tiles, taller_end = p->rows % tiles * (rows + 1);
    if (taller_end)
        run_micro_kernels(strip, 0, taller_end, rows + 1, vectors, edge);
    run_micro_kernels(strip, taller_end, p->rows, rows, vectors, edge);
}

/* One block of rows and depth. Strips are whole panels and of nearly equal width, since a narrow
 * one would load more for each multiplication; the last may have part of a panel more. */
static void gemm_block(GemmStrip *strip, size_t columns)
{
    enum { WIDEST = TILE_VECTORS * LANES };
    Gemm *p = &strip->p;
    strip->has_epilogue = p->addend || p->relu || p->gate;
    while (columns > WIDEST) {
        size_t panels = divide_up(columns, PANEL);
        panels = divide_up(panels, divide_up(panels, WIDEST / PANEL));
        gemm_strip(strip, panels * PANEL);
        columns -= panels * PANEL;
        p->b += panels * p->b_panel;
        p->c += panels * p->c_panel;
        p->bias = p->bias ? p->bias + panels * PANEL : NULL;
        p->addend = p->addend ? p->addend + panels * p->c_panel : NULL;
        p->gate = p->gate ? p->gate + panels * p->c_panel : NULL;
    }
    if (columns)
        gemm_strip(strip, columns);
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

/* Points the strip at the block of rows from `row`. */
static void choose_rows(GemmStrip *strip, const Gemm *whole, size_t row)
{
    strip->p.rows = size_min(ROW_BLOCK, whole->rows - row);
    if (strip->first_row == row)
        return;
    strip->first_row = row;
    for (size_t i = 0; i < strip->p.rows; i++) {
        strip->a_offsets[i] = gemm_axis_at(whole->a_rows, row + i);
        strip->c_offsets[i] = gemm_axis_at(whole->c_rows, row + i);
    }
}

static size_t depth_block(const Gemm *p)
{
    /* Vectors that straddle cache lines load slowly from L2, so such a B gets blocks that fit L1.
     */
    size_t most = p->b_stride % LANES ? DEPTH_BLOCK / 4 : DEPTH_BLOCK;
    /* Offsets within a block must fit in 32 bits. */
    if (p->a_depth.stride > UINT32_MAX / most)
        most = UINT32_MAX / p->a_depth.stride + 1;
    return p->depth <= most ? p->depth : divide_up(p->depth, divide_up(p->depth, most));
}

/* The gemms of a batch share their tables of offsets. */
static void gemm_batch(const Gemm *whole, GemmBatch batch)
{
    uint32_t strided_offsets[DEPTH_BLOCK];
    const GemmAxis along = whole->a_depth;
    const size_t block = depth_block(whole), padded = rows_safe_to_overread(whole);
    for (size_t k = 0; k < block && !along.offsets; k++)
        strided_offsets[k] = (uint32_t)(k * along.stride);

    GemmStrip strip;
    Gemm *p = &strip.p;
    *p = *whole;
    strip.first_row = SIZE_MAX;
    strip.ceiling = rectifier_ceiling(whole->relu);
    for (size_t n = 0; n < batch.count; n++) {
        size_t done = 0;
        do {
            p->depth = size_min(block, (done < padded ? padded : whole->depth) - done);
            const bool last = done + p->depth == whole->depth;
            p->b_padded = whole->b_padded || done < padded;
            p->a = whole->a + n * batch.a_step + (along.offsets ? 0 : done * along.stride);
            p->relu = last ? whole->relu : NO_RELU;
            strip.depth_offsets = along.offsets ? along.offsets + done : strided_offsets;
            for (size_t row = 0; row < whole->rows; row += ROW_BLOCK) {
                choose_rows(&strip, whole, row);
                p->b = whole->b + n * batch.b_step + done * p->b_stride;
                p->c = whole->c + n * batch.c_step;
                p->bias = done ? NULL : whole->bias;
                p->addend = whole->accumulate || done ? p->c : whole->addend;
                p->gate = last ? whole->gate : NULL;
                gemm_block(&strip, whole->columns);
            }
            done += p->depth;
        } while (done < whole->depth);
    }
}

static void gemm(const Gemm *p)
{
    if (prefers_sparse_gemm(p))
        sparse_gemm(p);
    else
        gemm_batch(p, (GemmBatch){.count = 1});
}
