#include "ops/update/constraint.h"

#include <string.h>

#include "graph/task.h"

#define NORM_EPSILON 1e-7F /* Keras's backend epsilon */

static void non_negative(const Task *task)
{
    Matrix own = task_out(task, OP_OUTPUT);
    task->kernels->activation(FN_RELU, own, own);
}

static const Op op_non_negative = {
    .name = "non_neg",
    .run = non_negative,
    .outputs = {REQUIRED(STORAGE)},
};

/* The rows, or the columns, of a weight's layout, grouped by their index along the axes that the
 * norm is not taken over. */
typedef struct AxisGroups {
    size_t count;
    size_t *of;
} AxisGroups;

/* Elements share a norm if their rows are in one group and so are their columns. */
typedef struct NormGroups {
    AxisGroups rows, columns;
} NormGroups;

static float norm_factor(const Constraint *constraint, float norm)
{
    float wanted = constraint->kind == CONSTRAINT_MAX_NORM ? fminf(norm, constraint->max_norm) : 1;
    return wanted / (norm + NORM_EPSILON);
}

/* Rescales some columns, which share no norm with any others. */
static void rescale_norms(const Task *task, Span columns)
{
    const NormGroups *groups = task->node->params;
    const Value *weight = task->node->out[OP_OUTPUT];
    const Layout *layout = &weight->layout;
    const size_t *group = groups->columns.of + columns.first;
    size_t lanes = group[columns.count - 1] - group[0] + 1, count = groups->rows.count * lanes;
    double *norms = (double *)task->scratch; /* [row groups, lanes]: squares, and then factors */

    memset(norms, 0, count * sizeof *norms);
    for (size_t row = 0; row < layout->rows; row++) {
        for (size_t j = 0; j < columns.count; j++) {
            float w = weight->data[layout_at(layout, row, columns.first + j)];
            norms[groups->rows.of[row] * lanes + group[j] - group[0]] += w * w;
        }
    }
    for (size_t i = 0; i < count; i++)
        norms[i] = norm_factor(&weight->weight->constraint, (float)sqrt(norms[i]));
    for (size_t row = 0; row < layout->rows; row++)
        for (size_t j = 0; j < columns.count; j++)
            weight->data[layout_at(layout, row, columns.first + j)] *=
                (float)norms[groups->rows.of[row] * lanes + group[j] - group[0]];
}

static void limit_column_norms(const Task *task)
{
    Span own = task_columns(task, task->node->out[OP_OUTPUT]->layout.columns);
    for (size_t j = 0; j < own.count; j += PANEL)
        rescale_norms(task, (Span){own.first + j, size_min(PANEL, own.count - j)});
}

/* Norms that span the columns cannot be divided among the shards. */
static void limit_row_norms(const Task *task)
{
    if (task->shard == 0)
        rescale_norms(task, (Span){0, task->node->out[OP_OUTPUT]->layout.columns});
}

static const Op op_limit_column_norms = {
    .name = "limit_norm",
    .run = limit_column_norms,
    .outputs = {REQUIRED(COLUMNS)},
};

static const Op op_limit_row_norms = {
    .name = "limit_norm",
    .run = limit_row_norms,
    .outputs = {REQUIRED(WHOLE)},
};

/* Groups the `length` indices that the weight's axes [first, end) make up together. */
static AxisGroups find_groups(MemoryPool *pool, const Weight *weight, size_t first, size_t end,
                              size_t length)
{
    const size_t *dims = weight->shape.dims;
    AxisGroups groups = {.count = 1, .of = pool_alloc(pool, length, sizeof *groups.of)};
    size_t inner = 1; /* from one index along the axis to the next */
    for (size_t axis = end; axis-- > first; inner *= dims[axis]) {
        if (weight->constraint.axes[axis])
            continue;
        for (size_t i = 0; i < length; i++)
            groups.of[i] += i / inner % dims[axis] * groups.count;
        groups.count *= dims[axis];
    }
    return groups;
}

void emit_constraint(Graph *graph, Value *weight)
{
    ConstraintKind kind = weight->weight->constraint.kind;
    if (kind == CONSTRAINT_NONE)
        return;
    if (kind == CONSTRAINT_NON_NEGATIVE) {
        node_writes(graph_node(graph, &op_non_negative, BY_FEATURES, NULL, NO_VALUES), weight);
        return;
    }
    const Layout *layout = &weight->layout;
    size_t middle = weight_first_column_axis(weight->weight), rank = weight->shape.rank;
    NormGroups *groups = POOL_NEW(graph->pool, NormGroups);
    groups->rows = find_groups(graph->pool, weight->weight, 0, middle, layout->rows);
    groups->columns = find_groups(graph->pool, weight->weight, middle, rank, layout->columns);
    bool by_column = groups->columns.count == layout->columns;
    const Op *op = by_column ? &op_limit_column_norms : &op_limit_row_norms;
    Node *node = graph_node(graph, op, BY_FEATURES, groups, NO_VALUES);
    size_t lanes = by_column ? PANEL : groups->columns.count;
    node->scratch = groups->rows.count * lanes * sizeof(double) / sizeof(float);
    node_writes(node, weight);
}
