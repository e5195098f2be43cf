/* The matrix product. Elements of A are broadcast from wherever they lie and rows of B are read a
 * panel at a time, so nothing is repacked. Besides vector.h's list, the set defines:
 *
 *   TILE_VECTORS   the widest tile of C, in vectors: one or more whole panels
 *   TILE_SUMS      how many vectors of C fit in registers
 *   FREE_MASKS     whether vec_load_part costs no more than vec_load
 *   CHEAP_HALVES   whether vec_fma_half, which need only compute the lower lanes, can cost less
 */
#pragma once

#include "kernels/simd/vector.h"

enum {
    TILE_ROWS = 12,    /* each takes a general register for its pointer into A */
    DEPTH_BLOCK = 512, /* with ROW_BLOCK, keeps the parts of A and B in use within L2 */
    ROW_BLOCK = 96,
};

/* How much of a tile's last vector exists. */
typedef enum Edge { EDGE_WHOLE, EDGE_PART, EDGE_HALF /* at most */ } Edge;

/* A product cut down to one tile's width and one block of depth. */
typedef struct Strip {
    Product p;
    const uint32_t *steps; /* a_depth as a table */
    size_t last_lanes;     /* how much of the last vector exists */
} Strip;

SPECIALIZED void store_tile(const Strip *strip, size_t row, Vec sums[TILE_ROWS][TILE_VECTORS],
                            size_t rows, size_t vectors, Edge edge)
{
    const Product *p = &strip->p;
    const bool accumulate = p->accumulate, relu = p->relu;
    const size_t panel = p->c_panel, last_lanes = edge != EDGE_WHOLE ? strip->last_lanes : LANES;
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        float *c = p->c + axis_at(p->c_rows, row + i);
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            float *at = c + panel_at(panel, v * LANES);
            size_t lanes = v + 1 == vectors ? last_lanes : LANES;
            Vec value = accumulate ? sums[i][v] + vec_get(at, lanes) : sums[i][v];
            vec_put(at, relu ? vec_max(vec_zero(), value) : value, lanes);
        }
    }
}

/* Rows [row, row + rows) of the strip, with every sum in a register. */
SPECIALIZED void multiply_tile(Strip *strip, size_t row, size_t rows, size_t vectors, Edge edge)
{
    const Product *p = &strip->p;
    const size_t last_lanes = edge != EDGE_WHOLE ? strip->last_lanes : LANES;
    const float *a[TILE_ROWS], *b = p->b;
    Vec sums[TILE_ROWS][TILE_VECTORS], right[TILE_VECTORS];
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        right[v] = p->bias ? vec_get(p->bias + v * LANES, v + 1 == vectors ? last_lanes : LANES)
                           : vec_zero();
    UNROLL
    for (size_t i = 0; i < rows; i++) {
        a[i] = p->a + axis_at(p->a_rows, row + i);
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[i][v] = right[v];
    }
    const uint32_t *wanted = p->ahead.offsets;
    size_t fetches = size_min(p->ahead.count, p->depth); /* one offset a step, to spread them out */
    strip->p.ahead.offsets = fetches ? wanted + fetches : wanted;
    strip->p.ahead.count -= fetches;
    for (const uint32_t *step = strip->steps, *end = step + p->depth; step < end; step++) {
        if (wanted != p->ahead.offsets) {
            UNROLL
            for (size_t i = 0; i < COUNT_OF(p->ahead.arrays); i++)
                __builtin_prefetch(p->ahead.arrays[i] + *wanted, 1, 2);
            wanted++;
        }
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const float *at = b + panel_at(p->b_panel, v * LANES);
            right[v] = edge != EDGE_WHOLE && v + 1 == vectors ? vec_load_part(at, last_lanes)
                                                              : vec_load(at);
        }
        UNROLL
        for (size_t i = 0; i < rows; i++) {
            Vec left = vec_splat(a[i][*step]);
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[i][v] = edge == EDGE_HALF && v + 1 == vectors
                                 ? vec_fma_half(left, right[v], sums[i][v])
                                 : vec_fma(left, right[v], sums[i][v]);
        }
        b += p->b_stride;
    }
    store_tile(strip, row, sums, rows, vectors, edge);
}

/* The tallest tiles that fit, then what is left in tiles of 4, 2 and 1 rows. */
SPECIALIZED void multiply_rows(Strip *strip, size_t row, size_t end, size_t vectors, Edge edge)
{
    const size_t tall = size_min(TILE_SUMS / vectors, TILE_ROWS);
    for (; end - row >= tall && end - row != tall + 2; row += tall) /* 4 + 4 beats 6 + 2 */
        multiply_tile(strip, row, tall, vectors, edge);
    for (; end - row >= 4; row += 4)
        multiply_tile(strip, row, 4, vectors, edge);
    for (; end - row >= 2; row += 2)
        multiply_tile(strip, row, 2, vectors, edge);
    if (row < end)
        multiply_tile(strip, row, 1, vectors, edge);
}

static void multiply_strip(Strip *strip, size_t row, size_t end, size_t vectors)
{
    if (!FREE_MASKS && vectors == TILE_VECTORS && strip->last_lanes == LANES) {
        multiply_rows(strip, row, end, TILE_VECTORS, EDGE_WHOLE);
        return;
    }
    UNROLL
    for (size_t width = 1; width <= TILE_VECTORS; width++) {
        if (width == vectors && CHEAP_HALVES && width > 1 && strip->last_lanes <= LANES / 2)
            multiply_rows(strip, row, end, width, EDGE_HALF);
        else if (width == vectors)
            multiply_rows(strip, row, end, width, EDGE_PART);
    }
}

/* Rows [row, end) of a product whose depth is one block. Strips are of nearly equal width, since a
 * narrow one would load more for each multiplication. */
static void multiply_block(const Product *p, const uint32_t *steps, size_t row, size_t end)
{
    Strip strip = {.p = *p, .steps = steps};
    size_t panels = divide_up(p->columns, PANEL);
    size_t strips = divide_up(panels, TILE_VECTORS * LANES / PANEL);
    for (size_t panel = 0; strips; strips--) {
        size_t taken = divide_up(panels - panel, strips);
        size_t columns = size_min(taken * PANEL, p->columns - panel * PANEL);
        strip.p.b = p->b + panel * p->b_panel;
        strip.p.c = p->c + panel * p->c_panel;
        strip.p.bias = p->bias ? p->bias + panel * PANEL : NULL;
        strip.last_lanes = (columns - 1) % LANES + 1;
        multiply_strip(&strip, row, end, divide_up(columns, LANES));
        panel += taken;
    }
}

static void product(const Product *whole)
{
    uint32_t even_steps[DEPTH_BLOCK];
    const Axis along = whole->a_depth;
    size_t longest = size_min(DEPTH_BLOCK, UINT32_MAX / size_max(along.stride, 1) + 1);
    size_t blocks = size_max(divide_up(whole->depth, longest), 1);
    size_t block = divide_up(whole->depth, blocks);
    for (size_t k = 0; k < block && !along.offsets; k++)
        even_steps[k] = (uint32_t)(k * along.stride);

    Product p = *whole;
    size_t done = 0;
    do {
        p.depth = size_min(block, whole->depth - done);
        p.a = whole->a + (along.offsets ? 0 : done * along.stride);
        p.b = whole->b + done * p.b_stride;
        p.relu = whole->relu && done + p.depth == whole->depth;
        for (size_t row = 0; row < p.rows; row += ROW_BLOCK)
            multiply_block(&p, along.offsets ? along.offsets + done : even_steps, row,
                           size_min(row + ROW_BLOCK, p.rows));
        p.bias = NULL;
        p.accumulate = true;
        done += p.depth;
    } while (done < whole->depth);
}
