#include "ops/update/average.h"

#include <string.h>

#include "graph/task.h"

enum { CHUNK = 1024 }; /* floats, which stay in L1 between the three passes over them */

/* average += (weight - average) (1 - momentum) */
static void move_average(const Task *task)
{
    const Averaging *averaging = task->node->params;
    const Kernels *kernels = task->kernels;
    const Weight *weight = task->node->out[OP_OUTPUT]->weight;
    Span own = layout_share(&weight->layout, task->shard, task->shards);
    float *weights = weight->data + own.first, *averages = weight->slots[AVERAGE_SLOT] + own.first;
    for (size_t done = 0; done < own.count; done += CHUNK) {
        size_t count = size_min(CHUNK, own.count - done);
        Matrix average = matrix_dense(averages + done, 1, count);
        Matrix step = matrix_dense(task->scratch, 1, count);
        kernels->rescale(step, average, -1, 0);
        kernels->add(step, step, matrix_dense(weights + done, 1, count));
        ScaledRow gain = {.factor = (float)(1 - averaging->ema_momentum)};
        kernels->add_scaled_rows(average, step.data, 0, &gain, 1);
    }

    long period = averaging->ema_overwrite_frequency;
    if (period > 0 && (task->step->iteration + 1) % (size_t)period == 0)
        memcpy(weights, averages, own.count * sizeof *weights);
}

static const Op op_move_average = {
    .name = "weight_average",
    .run = move_average,
    .outputs = {REQUIRED(STORAGE)},
};

void emit_average(Graph *graph, const Averaging *averaging, Value *weight)
{
    Node *node = graph_node(graph, &op_move_average, BY_FEATURES, averaging, NO_VALUES);
    node->scratch = CHUNK;
    node_writes(node, weight);
}
