/* A batch norm takes out any constant that is added to a feature. So the gradient of a bias that
 * feeds one is zero, and summing it would give only rounding errors. */
#include <string.h>

#include "graph/batch_sum.h"
#include "graph/task.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

static void write_zeros(const Task *task)
{
    Matrix sums = task_out(task, OP_OUTPUT);
    memset(sums.data, 0, sums.columns * sizeof *sums.data);
}

static const Op op_zero_gradient = {
    .name = "zero_gradient",
    .run = write_zeros,
    .outputs = {REQUIRED(COLUMNS)},
};

static void apply(Graph *graph, Node *sum)
{
    if (sum->in[COLUMN_SUM_A]->producer->op != &op_batch_norm_gradient)
        return;
    if (sum->in[COLUMN_SUM_A_CENTER] || sum->in[COLUMN_SUM_B])
        return;
    Value *total = batch_sum_total(graph, sum);
    graph_insert_before(graph, total->producer);
    node_adopt(graph_node(graph, &op_zero_gradient, BY_FEATURES, NULL, NO_VALUES), total);
}

const Fusion fuse_bn_bias_gradient = {
    .name = "bn_bias_gradient", .op = &op_column_sum, .apply = apply};
