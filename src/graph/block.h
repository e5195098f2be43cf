/* Dividing one product among shards in both directions, so that even a single image, or a single
 * gradient, keeps many cores busy. */
#pragma once

#include "graph/task.h"

/* A part of a product's result. Its columns are whole panels. */
typedef struct Block {
    Span rows, columns;
} Block;

/* One shard's part of [rows, columns], with rows cut at multiples of `grain`. The first shard's is
 * the largest. */
Block block_share(size_t rows, size_t grain, size_t columns, size_t shard, size_t shards);

/* The same for a task; all of it if the node is split by samples. Its operands are then
 * PARTITION_WHOLE. */
static inline Block task_block(const Task *task, size_t rows, size_t grain, size_t columns)
{
    if (task->node->split == BY_SAMPLES)
        return (Block){.rows = {0, rows}, .columns = {0, columns}};
    return block_share(rows, grain, columns, task->shard, task->shards);
}

/* Where `own` counts the rows of all samples, each of `height`: those from `row` to the end of its
 * sample or of `own`, counted within that sample. */
static inline Span rows_within_sample(Span own, size_t row, size_t height)
{
    return (Span){row % height, size_min(span_end(own) - row, height - row % height)};
}

/* A task's part of a matrix under PARTITION_COLUMNS. */
static inline Block task_column_block(const Task *task, const Layout *layout)
{
    return (Block){.rows = {0, layout->rows}, .columns = task_columns(task, layout->columns)};
}
