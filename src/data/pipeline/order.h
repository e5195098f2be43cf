/* Which rows a pass visits, and in which order. Memory and streams follow the same rule. */
#pragma once

#include "base/memory.h"
#include "base/random.h"
#include "data/data.h"

/* A set of rows: those in [first, end) whose bit is set. */
typedef struct Selection {
    size_t first, end, count;
    uint8_t *bits; /* null if all are */
} Selection;

static inline bool selection_has(const Selection *selection, size_t row)
{
    return row >= selection->first && row < selection->end &&
           (!selection->bits || selection->bits[row / 8] >> row % 8 & 1);
}

/* `row` must be in the selection, which must not share its bits. */
static inline void selection_remove(MemoryPool *pool, Selection *selection, size_t row)
{
    size_t bytes = divide_up(selection->end, 8);
    if (!selection->bits)
        selection->bits = memset(pool_alloc(pool, bytes, 1), 0xFF, bytes);
    selection->bits[row / 8] &= (uint8_t) ~(1U << row % 8);
    selection->count--;
}

typedef struct Order {
    Selection rows;
    size_t window; /* 1 for the order of the files */
    uint64_t key;
    Pass pass; /* with at least one part */
} Order;

/* A Fisher-Yates shuffle that sees only `window` samples ahead: the sample at `position` changes
 * places with the one that this returns, and is then yielded. */
static inline size_t order_draw(const Order *order, size_t position)
{
    Random random = {.key = random_at(order->key, position)};
    return position + random_below(&random, size_min(order->window, order->rows.count - position));
}

/* The batch that starts at a position, and the positions [first, end) of this part of it. */
typedef struct Share {
    size_t rows, first, end;
} Share;

static inline Share order_share(const Order *order, size_t start)
{
    const Pass *pass = &order->pass;
    size_t rows = size_min(pass->batch_size, order->rows.count - start);
    return (Share){rows, start + rows * pass->part / pass->parts,
                   start + rows * (pass->part + 1) / pass->parts};
}
