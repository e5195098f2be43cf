/* What an op sees when it runs: one shard's part of one node. */
#pragma once

#include "base/batch.h"
#include "graph/graph.h"

/* What changes from one run of a plan to the next. */
typedef struct Step {
    Batch batch;
    size_t total_rows; /* of the batch on all processes together: what a mean divides by */
    uint64_t seed;
    size_t iteration; /* updates before this one */
    Update update;    /* the optimizer's part; each weight adds its penalty and clipping */
} Step;

struct Task {
    const Node *node;
    const Step *step;
    const Kernels *kernels;
    size_t shard, shards;
    Span samples;    /* of the batch; may be empty, and sums must then still be written */
    bool accumulate; /* this is not the shard's first tile, so add to its sums over the batch */
    float *scratch;
};

static inline float *value_copy(const Value *value, size_t shard)
{
    return value->data + shard * value->pitch;
}

/* One element of a STORAGE_ONCE value, or its sum over the copies of a STORAGE_SHARDS one. */
double value_total(const Value *value, size_t element, size_t shards);

/* Sets `out` to the sum of the blocks like it at `offset` in each shard's copy of `parts`. The
 * order is that of the shards, whichever threads ran them. */
void task_sum_shards(const Task *task, Matrix out, const Value *parts, size_t offset);

/* The columns, of `width`, that this task owns. */
static inline Span task_columns(const Task *task, size_t width)
{
    if (task->node->split == BY_SAMPLES)
        return (Span){0, width};
    return span_share(width, PANEL, task->shard, task->shards);
}

/* This task's part of an operand, with its last axis as the columns: an image has a row for each
 * pixel of each sample. A missing operand has null data. Not for packed matrices. */
Matrix task_in(const Task *task, size_t index);
Matrix task_out(const Task *task, size_t index);

/* The same for a batch, but with one row a sample. */
Matrix task_flat_in(const Task *task, size_t index);
Matrix task_flat_out(const Task *task, size_t index);
