/* GEMM without packing. Elements of A are read through offset tables and broadcast, and rows of B
 * are read a panel at a time. From the outermost loop in:
 *
 *   gemm_batch     blocks of depth and of rows, sized for the caches
 *   gemm_block     strips of columns, each one register tile wide
 *   gemm_strip     register tiles, down a strip: see micro_kernel.h
 *
 * An operand that is too large to be in L2 is fetched while the strip before runs.
 */
#pragma once

#include "kernels/simd/micro_kernel.h"
#include "kernels/simd/sparse_gemm.h"

enum {
    DEPTH_BLOCK = 512,    /* with STRIP_ROWS, keeps the parts of A and B in use within L2 */
    SHALLOW_BLOCK = 128,  /* keeps a strip of B within L1 */
    FAR_FLOATS = 3 << 16, /* an operand of this size is taken not to be in L2 */
    LEAST_PREFETCH_GAP = 2,
};

/* Which operands are fetched ahead. */
typedef struct FarOperands {
    bool a, b, c;
} FarOperands;

/* Where a strip begins in each operand. One that is not worth fetching ahead is null. */
typedef struct StripCorners {
    const float *a, *b, *c;
} StripCorners;

/* A strip, and what moves it through a GEMM. */
typedef struct GemmWalk {
    GemmStrip strip;
    size_t first_row; /* of the block that the strip's tables hold */
    FarOperands far;
    LineRun runs[STRIP_ROWS + 2 * TILE_VECTORS]; /* for the strip's prefetch */
    bool has_copy;                               /* of this block of depth's last strip of B */
    Vec copy[SHALLOW_BLOCK * TILE_VECTORS];
} GemmWalk;

static StripOfB b_in_place(const Gemm *p)
{
    return (StripOfB){.data = p->b, .stride = p->b_stride, .panel = p->b_panel};
}

/* Whether B's rows end within a vector, and have no padding. */
static bool b_ends_short(const Gemm *p)
{
    return !p->b_padded && p->columns % LANES != 0;
}

/* For such a B. A masked load in the micro-kernel would take time from the FMA units. */
static StripOfB b_padded_copy(GemmWalk *walk, size_t columns)
{
    const Gemm *p = &walk->strip.p;
    const size_t vectors = divide_up(columns, LANES);
    for (size_t k = 0; k < p->depth && !walk->has_copy; k++) {
        const float *row = p->b + k * p->b_stride;
        for (size_t v = 0, j = 0; v < vectors; v++, j += LANES)
            walk->copy[k * vectors + v] = vec_get(row + panel_at(p->b_panel, j), columns - j);
    }
    walk->has_copy = true;
    return (StripOfB){.data = (float *)walk->copy, .stride = vectors * LANES, .panel = PANEL};
}

/* Spreads the lines of the strip's prefetch evenly over the rank-1 updates of so many strips. */
static void pace_prefetch(GemmStrip *strip, size_t strips)
{
    const Gemm *p = &strip->p;
    size_t updates = strips * divide_up(p->rows, max_tile_rows(TILE_VECTORS)) * p->depth;
    size_t bursts = size_max(prefetch_bursts(p->prefetch), 1);
    strip->prefetch_gap = size_max(updates / bursts, LEAST_PREFETCH_GAP);
}

/* Lists what the next strip reads first, taking it to be shaped like this one, and spreads those
 * lines over this strip's arithmetic. */
static void look_ahead(GemmWalk *walk, size_t columns, StripCorners next)
{
    Gemm *p = &walk->strip.p;
    LineRun *run = walk->runs;
    for (size_t j = 0; next.b && j < columns; j += PANEL)
        *run++ = (LineRun){address_past(next.b, panel_at(p->b_panel, j)), p->b_stride, p->depth};
    for (size_t j = 0; next.c && j < columns; j += PANEL)
        *run++ =
            (LineRun){address_past(next.c, panel_at(p->c_panel, j)), p->c_rows.stride, p->rows};
    for (size_t i = 0; next.a && i < p->rows; i++)
        *run++ = (LineRun){address_past(next.a, i * p->a_rows.stride), PANEL,
                           divide_up(p->depth, PANEL)};
    p->prefetch = (Prefetch){.runs = walk->runs, .count = (size_t)(run - walk->runs)};
    pace_prefetch(&walk->strip, 1);
}

/* One block of rows and depth. Strips are whole panels and of nearly equal width, since a narrow
 * one would load more for each multiplication; the last may have part of a panel more. */
static void gemm_block(GemmWalk *walk, StripCorners next_block)
{
    GemmStrip *strip = &walk->strip;
    Gemm *p = &strip->p;
    const FarOperands far = walk->far;
    strip->has_epilogue = p->addend || p->relu || p->gate;
    size_t columns = p->columns;
    while (columns > STRIP_COLUMNS) {
        size_t panels = divide_up(columns, PANEL);
        panels = divide_up(panels, divide_up(panels, STRIP_COLUMNS / PANEL));
        const float *next_b = p->b + panels * p->b_panel;
        float *next_c = p->c + panels * p->c_panel;
        if (far.b || far.c)
            look_ahead(walk, panels * PANEL,
                       (StripCorners){.b = far.b ? next_b : NULL,
                                      .c = far.c ? next_c + strip->c_offsets[0] : NULL});
        strip->b = b_in_place(p);
        gemm_strip(strip, panels * PANEL);
        columns -= panels * PANEL;
        p->b = next_b;
        p->c = next_c;
        p->bias = p->bias ? p->bias + panels * PANEL : NULL;
        p->addend = p->addend ? p->addend + panels * p->c_panel : NULL;
        p->gate = p->gate ? p->gate + panels * p->c_panel : NULL;
    }
    if (!columns)
        return;
    if (far.a || far.b || far.c)
        look_ahead(walk, columns, next_block);
    strip->b = b_ends_short(p) ? b_padded_copy(walk, columns) : b_in_place(p);
    gemm_strip(strip, columns);
}

/* Points the strip at the block of rows from `row`. */
static void choose_rows(GemmWalk *walk, const Gemm *whole, size_t row)
{
    GemmStrip *strip = &walk->strip;
    strip->p.rows = size_min(STRIP_ROWS, whole->rows - row);
    if (walk->first_row == row)
        return;
    walk->first_row = row;
    for (size_t i = 0; i < strip->p.rows; i++) {
        strip->a_offsets[i] = gemm_axis_at(whole->a_rows, row + i);
        strip->c_offsets[i] = gemm_axis_at(whole->c_rows, row + i);
    }
}

static size_t depth_block(const Gemm *p)
{
    /* Vectors that straddle cache lines load slowly from L2, and a copy has only so much room. */
    size_t most = p->b_stride % LANES || b_ends_short(p) ? SHALLOW_BLOCK : DEPTH_BLOCK;
    /* Offsets within a block must fit in 32 bits. */
    if (p->a_depth.stride > UINT32_MAX / most)
        most = UINT32_MAX / p->a_depth.stride + 1;
    return p->depth <= most ? p->depth : divide_up(p->depth, divide_up(p->depth, most));
}

/* None, if the caller has a list of its own. The As and Cs of a batch count one by one, since
 * Winograd's method has just made them. */
static FarOperands far_operands(const Gemm *p, GemmBatch batch)
{
    if (p->prefetch.count)
        return (FarOperands){0};
    bool row_major_a = !p->a_rows.offsets && !p->a_depth.offsets && p->a_depth.stride == 1;
    return (FarOperands){.a = row_major_a && p->rows * p->depth >= FAR_FLOATS,
                         .b = batch.count * p->depth * p->columns >= FAR_FLOATS,
                         .c = !p->c_rows.offsets && p->rows * p->columns >= FAR_FLOATS};
}

/* Where the block from `row` and `depth` begins, in the index'th gemm of a batch. */
typedef struct BlockPlace {
    size_t index, depth, row;
} BlockPlace;

static StripCorners far_corners(FarOperands far, const Gemm *first, GemmBatch batch,
                                BlockPlace place)
{
    if (place.index == batch.count)
        return (StripCorners){0};
    const Gemm p = gemm_of_batch(first, batch, place.index);
    return (StripCorners){.a = far.a ? p.a + place.row * p.a_rows.stride + place.depth : NULL,
                          .b = far.b ? p.b + place.depth * p.b_stride : NULL,
                          .c = far.c ? p.c + place.row * p.c_rows.stride : NULL};
}

/* The gemms of a batch share their tables of offsets. */
static void gemm_batch(const Gemm *whole, GemmBatch batch)
{
    uint32_t strided_offsets[DEPTH_BLOCK];
    const GemmAxis along = whole->a_depth;
    const size_t block = depth_block(whole);
    for (size_t k = 0; k < block && !along.offsets; k++)
        strided_offsets[k] = (uint32_t)(k * along.stride);

    GemmWalk walk;
    GemmStrip *strip = &walk.strip;
    Gemm *p = &strip->p;
    *p = *whole;
    walk.first_row = SIZE_MAX;
    strip->ceiling = rectifier_ceiling(whole->relu);
    walk.far = far_operands(whole, batch);
    if (whole->prefetch.count)
        pace_prefetch(strip, divide_up(whole->columns, STRIP_COLUMNS));
    for (size_t n = 0; n < batch.count; n++) {
        size_t done = 0;
        do {
            p->depth = size_min(block, whole->depth - done);
            const bool last = done + p->depth == whole->depth;
            p->a = whole->a + n * batch.a_step + (along.offsets ? 0 : done * along.stride);
            p->relu = last ? whole->relu : NO_RELU;
            walk.has_copy = false;
            strip->depth_offsets = along.offsets ? along.offsets + done : strided_offsets;
            for (size_t row = 0; row < whole->rows; row += STRIP_ROWS) {
                choose_rows(&walk, whole, row);
                p->b = whole->b + n * batch.b_step + done * p->b_stride;
                p->c = whole->c + n * batch.c_step;
                p->bias = done ? NULL : whole->bias;
                p->addend = whole->accumulate || done ? p->c : whole->addend;
                p->gate = last ? whole->gate : NULL;
                BlockPlace next = {n, done, row + STRIP_ROWS};
                if (next.row >= whole->rows)
                    next = last ? (BlockPlace){n + 1, 0, 0} : (BlockPlace){n, done + p->depth, 0};
                gemm_block(&walk, far_corners(walk.far, whole, batch, next));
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
