/* The op behind metrics that are no mean over samples, such as AUC. Each adds every row of an
 * output and its target to some counters, which sum over shards, steps and ranks. */
#pragma once

#include "ops/loss/score.h"

typedef struct Counting {
    void (*count)(const ScoreRow *row, double *counters);
    const void *options; /* for each row */
    size_t counters;
} Counting;

/* The counters of one batch: STORAGE_SHARDS of DTYPE_F64. */
Value *emit_counts(Graph *graph, Counting counting, Scored scored);

/* Adds the shards' counters, after a run, to `totals`. */
void counts_add_to(const Value *counts, size_t shards, double *totals);
