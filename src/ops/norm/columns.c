#include "ops/norm/columns.h"

#include "graph/task.h"

static CenteredMatrix centered_in(const Task *task, size_t index)
{
    return (CenteredMatrix){task_in(task, index), task_in(task, index + 1).data};
}

size_t column_length(const Task *task, const Value *batch)
{
    return task->step->total_rows * batch->layout.rows;
}

static void add_up(const Task *task, float scale)
{
    task->kernels->column_sums(task_out(task, 0).data, centered_in(task, 0), centered_in(task, 2),
                               scale, task->accumulate);
}

static void column_sum(const Task *task)
{
    add_up(task, 1);
}

static void column_mean(const Task *task)
{
    add_up(task, 1 / (float)column_length(task, task->node->in[0]));
}

const Op op_column_sum = {.name = "column_sum", .run = column_sum};
static const Op op_column_mean = {.name = "column_mean", .run = column_mean};

static Value *emit_reduction(Graph *graph, const Op *op, Split split, Term a, Term b)
{
    Node *node = graph_node(graph, op, split, NULL, VALUES(a.batch, a.center, b.batch, b.center));
    Shape shape = SHAPE(a.batch->layout.columns);
    return node_batch_sum(graph, node, shape, layout_plain(shape));
}

Value *emit_column_sum(Graph *graph, Split split, Term a, Term b)
{
    return emit_reduction(graph, &op_column_sum, split, a, b);
}

Value *emit_column_mean(Graph *graph, Split split, Term a, Term b)
{
    return emit_reduction(graph, &op_column_mean, split, a, b);
}

void affine_run(const Task *task)
{
    task->kernels->affine(task_out(task, 0), centered_in(task, AFFINE_X),
                          task_in(task, AFFINE_SCALE).data, task_in(task, AFFINE_SHIFT).data,
                          task_in(task, AFFINE_EXTRA), task_in(task, AFFINE_EXTRA_SCALE).data);
}

static void derive_affine(Graph *graph, const Node *node, Value *dy)
{
    Value *dx = emit_affine(graph, node->split, (Term){dy, NULL}, node->in[AFFINE_SCALE], NULL);
    graph_add_gradient(graph, node->in[AFFINE_X], dx);
}

static const Op op_affine = {.name = "affine", .run = affine_run, .derive = derive_affine};

Value *emit_affine(Graph *graph, Split split, Term x, Value *scale, Value *shift)
{
    Node *node = graph_node(graph, &op_affine, split, NULL,
                            VALUES(x.batch, x.center, scale, shift, NULL, NULL));
    return node_batch_output(graph, node, x.batch->shape);
}

Value *node_feature_output(Graph *graph, Node *node, size_t features)
{
    return node_output(graph, node, STORAGE_ONCE, SHAPE(features), layout_plain(SHAPE(features)));
}
