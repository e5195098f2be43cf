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

/* Which elements share a norm: those in rows of one group, and in one column if `by_column`. */
typedef struct NormGroups {
    bool by_column;
    size_t count;
    size_t *of_row;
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
    size_t lanes = groups->by_column ? columns.count : 1, step = groups->by_column ? 1 : 0;
    double *norms = (double *)task->scratch; /* [groups, lanes]: squares first, and then factors */

    memset(norms, 0, groups->count * lanes * sizeof *norms);
    for (size_t row = 0; row < layout->rows; row++) {
        for (size_t j = 0; j < columns.count; j++) {
            float w = weight->data[layout_at(layout, row, columns.first + j)];
            norms[groups->of_row[row] * lanes + j * step] += w * w;
        }
    }
    for (size_t i = 0; i < groups->count * lanes; i++)
        norms[i] = norm_factor(&weight->weight->constraint, (float)sqrt(norms[i]));
    for (size_t row = 0; row < layout->rows; row++)
        for (size_t j = 0; j < columns.count; j++)
            weight->data[layout_at(layout, row, columns.first + j)] *=
                (float)norms[groups->of_row[row] * lanes + j * step];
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

/* A row's group is its index along the axes that the norm is not taken over. */
static const NormGroups *find_groups(MemoryPool *pool, const Weight *weight)
{
    Shape shape = weight->shape;
    const bool *summed = weight->constraint.axes;
    NormGroups *groups = POOL_NEW(pool, NormGroups);
    groups->by_column = !summed[shape.rank - 1];
    groups->count = 1;
    groups->of_row = pool_alloc(pool, weight->layout.rows, sizeof *groups->of_row);
    size_t inner = 1; /* rows from one index along the axis to the next */
    for (size_t axis = shape.rank - 1; axis-- > 0; inner *= shape.dims[axis]) {
        if (summed[axis])
            continue;
        for (size_t row = 0; row < weight->layout.rows; row++)
            groups->of_row[row] += row / inner % shape.dims[axis] * groups->count;
        groups->count *= shape.dims[axis];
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
    const NormGroups *groups = find_groups(graph->pool, weight->weight);
    const Op *op = groups->by_column ? &op_limit_column_norms : &op_limit_row_norms;
    Node *node = graph_node(graph, op, BY_FEATURES, groups, NO_VALUES);
    node->scratch = groups->count * PANEL * sizeof(double) / sizeof(float);
    node_writes(node, weight);
}
