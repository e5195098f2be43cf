/* What an op sees when it runs: one shard's part of one node. */
#pragma once

#include "graph/graph.h"

/* What changes from one run of a plan to the next. */
typedef struct Step {
    Batch batch;
    size_t total_rows; /* of the batch on all ranks together: what a mean divides by */
    uint64_t seed;
    size_t iteration;      /* updates before this one */
    Update update;         /* the optimizer's part; each weight adds its penalty and clipping */
    const Update *updates; /* if not null, that part for each weight, by Weight.index */
    bool same_weights;  /* none has changed since the plan last ran, so it need not prepare them */
    bool samples_apart; /* at inference: how a sample rounds must not depend on the rest */
} Step;

struct Task {
    const Node *node;
    const Step *step;
    const Kernels *kernels;
    size_t shard, shards;
    Span samples;    /* of the batch; may be empty, and sums must then still be written */
    bool accumulate; /* this is not the shard's first tile, so add to its sums over the batch */
    float *scratch;  /* Node.scratch floats, with anything in them */
};

/* This task's part of an operand, as its op's table says. The columns are the last axis, so an
 * image has a row for each pixel of each sample; PARTITION_STORAGE gives one long row. A missing
 * operand has null data. A packed matrix is reached through PARTITION_STORAGE, or through its
 * Value. */
Matrix task_in(const Task *task, size_t index);
Matrix task_out(const Task *task, size_t index);

/* The same for a batch, with one row a sample. */
Matrix task_flat_in(const Task *task, size_t index);
Matrix task_flat_out(const Task *task, size_t index);

/* One of this task's samples of a batch of DTYPE_U32. */
uint32_t *task_indices(const Task *task, const Value *value, size_t sample);

/* The columns, of `width`, that this task owns under PARTITION_COLUMNS or PARTITION_FLAT. */
static inline Span task_columns(const Task *task, size_t width)
{
    if (task->node->split != BY_FEATURES)
        return (Span){0, width};
    return span_share(width, PANEL, task->shard, task->shards);
}

/* The memory that it owns under PARTITION_STORAGE. */
static inline Span task_storage(const Task *task, const Layout *layout)
{
    if (task->node->split != BY_FEATURES)
        return (Span){0, layout->size};
    return layout_share(layout, task->shard, task->shards);
}

/* One shard's copy of a value. If its pitch is 0, all shards have the same. */
static inline float *value_copy(const Value *value, size_t shard)
{
    return value->data + shard * value->pitch;
}

/* One element of a STORAGE_ONCE value, or its sum over the copies of a STORAGE_SHARDS one. */
double value_total(const Value *value, size_t element, size_t shards);

/* Sets `out` to the sum of the matrices like it at `offset` in each shard's copy of `parts`. The
 * order is that of the shards, whichever threads ran them. */
void task_sum_shards(const Task *task, Matrix out, const Value *parts, size_t offset);

/* `rows` rows of `columns` floats, with no gaps. */
static inline Matrix matrix_dense(float *data, size_t rows, size_t columns)
{
    return (Matrix){.data = data, .rows = rows, .columns = columns, .stride = columns};
}

/* The one row at `data`, seen `rows` times. */
static inline Matrix matrix_broadcast(float *data, size_t rows, size_t columns)
{
    return (Matrix){.data = data, .rows = rows, .columns = columns, .stride = 0};
}

/* `count` rows of `matrix`, from row `first`. */
static inline Matrix matrix_rows(Matrix matrix, size_t first, size_t count)
{
    matrix.data = matrix_row(matrix, first);
    matrix.rows = count;
    return matrix;
}
