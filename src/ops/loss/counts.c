#include "ops/loss/counts.h"

#include <string.h>

#include "graph/task.h"

enum { COUNTS_PREDICTION, COUNTS_TARGET, COUNTS_MASK };

static double *shard_counters(const Value *counts, size_t shard)
{
    return counts->doubles + shard * counts->pitch;
}

static void count_rows(const Task *task)
{
    const Counting *counting = task->node->params;
    Matrix prediction = task_in(task, COUNTS_PREDICTION), target = task_in(task, COUNTS_TARGET);
    double *counters = shard_counters(task->node->out[OP_OUTPUT], task->shard);
    if (!task->accumulate)
        memset(counters, 0, counting->counters * sizeof *counters);
    ScoreRow row = {
        .options = counting->options, .width = prediction.columns, .target_width = target.columns};
    Matrix mask = task_flat_in(task, COUNTS_MASK);
    for (size_t i = 0; i < prediction.rows; i++) {
        if (mask.data && matrix_row(mask, i / mask.columns)[i % mask.columns] == 0)
            continue;
        row.prediction = matrix_row(prediction, i);
        row.target = matrix_row(target, i);
        counting->count(&row, counters);
    }
}

static const Op op_counts = {
    .name = "metric",
    .run = count_rows,
    .inputs = {[COUNTS_PREDICTION] = REQUIRED(SAMPLES),
               [COUNTS_TARGET] = REQUIRED(SAMPLES),
               [COUNTS_MASK] = OPTIONAL(SAMPLES)},
    .outputs = {{.partition = PARTITION_WHOLE, .dtype = DTYPE_F64}},
};

Value *emit_counts(Graph *graph, Counting counting, Scored scored)
{
    const Counting *params = pool_copy(graph->pool, &counting, sizeof counting);
    Node *node = graph_node(graph, &op_counts, BY_SAMPLES, params,
                            VALUES(scored.prediction, scored.target, scored.mask));
    return node_shards_output(graph, node, SHAPE(counting.counters));
}

void counts_add_to(const Value *counts, size_t shards, double *totals)
{
    for (size_t shard = 0; shard < shards; shard++) {
        const double *counters = shard_counters(counts, shard);
        for (size_t i = 0; i < counts->layout.size; i++)
            totals[i] += counters[i];
    }
}
