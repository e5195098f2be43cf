/* Which rows a pass visits, and in which order. Memory and streams follow the same rule. */
#pragma once

#include <limits.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/data.h"

/* A set of rows: those in [first, end) whose bit is set. */
typedef struct RowSet {
    size_t first, end, count;
    uint8_t *bits; /* null if all are */
} RowSet;

static inline RowSet row_set_all(size_t count)
{
    return (RowSet){.end = count, .count = count};
}

static inline bool row_set_has(const RowSet *set, size_t row)
{
    if (row < set->first || row >= set->end)
        return false;
    return !set->bits || (set->bits[row / CHAR_BIT] >> (row % CHAR_BIT) & 1);
}

/* Of its `bits`. */
static inline size_t row_set_bytes(const RowSet *set)
{
    return divide_up(set->end, CHAR_BIT);
}

/* `row` must be in the set, which must not share its bits. */
static inline void row_set_remove(MemoryPool *pool, RowSet *set, size_t row)
{
    if (!set->bits) {
        set->bits = pool_alloc(pool, row_set_bytes(set), 1);
        memset(set->bits, 0xFF, row_set_bytes(set));
    }
    set->bits[row / CHAR_BIT] &= (uint8_t) ~(1U << (row % CHAR_BIT));
    set->count--;
}

typedef struct SampleOrder {
    RowSet rows;
    size_t buffer_size; /* of the shuffle buffer; 1 for the order of the files */
    size_t most_held;   /* unless 0, a stream holds only so many of those samples at a time */
    uint64_t key;
    DataPass pass; /* with at least one part */
} SampleOrder;

/* A Fisher-Yates shuffle that sees only `buffer_size` samples ahead: the sample at `position`
 * changes places with the one that this returns, and is then yielded. */
static inline size_t order_draw(const SampleOrder *order, size_t position)
{
    Random random = {.key = random_at(order->key, position)};
    return position +
           random_below(&random, size_min(order->buffer_size, order->rows.count - position));
}

/* Sets index[position] to the row that is yielded there, for the whole pass. */
static inline void order_arrange(const SampleOrder *order, uint32_t *index)
{
    for (size_t row = order->rows.first, count = 0; row < order->rows.end; row++)
        if (row_set_has(&order->rows, row))
            index[count++] = (uint32_t)row;
    for (size_t i = 0; order->buffer_size > 1 && i < order->rows.count; i++) {
        size_t other = order_draw(order, i);
        uint32_t row = index[other];
        index[other] = index[i];
        index[i] = row;
    }
}

/* The batch that starts at a position, and the positions [first, end) of this part of it. */
typedef struct BatchPart {
    size_t rows, first, end;
} BatchPart;

static inline BatchPart order_batch_part(const SampleOrder *order, size_t start)
{
    const DataPass *pass = &order->pass;
    size_t rows = size_min(pass->batch_size, order->rows.count - start);
    return (BatchPart){.rows = rows,
                       .first = start + rows * pass->part / pass->parts,
                       .end = start + rows * (pass->part + 1) / pass->parts};
}
