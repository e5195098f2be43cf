#include "ops/update/constraint.h"

#include "graph/task.h"

#define NORM_EPSILON 1e-7F /* Keras's backend epsilon */

typedef struct NormOptions {
    double max_value; /* 0 for UnitNorm, whose norms are all made 1 */
    List axis;
} NormOptions;

static const Field one_axis = {.kind = FIELD_INT, .range = BETWEEN(-MAX_RANK, MAX_RANK)};

#define AXIS_FIELD                                                                   \
    {                                                                                \
        FIELD(NormOptions, axis, LIST), .fallback = "0", .item = &one_axis,          \
                                        .help = "the axes that a norm is taken over" \
    }

static const ComponentType max_norm = {
    "MaxNorm",
    "max_norm",
    "Scales weights down to a norm of at most max_value.",
    {sizeof(NormOptions), .fields =
                              (const Field[]){
                                  {FIELD(NormOptions, max_value, NUMBER), .fallback = "2",
                                   .range = ABOVE(0), .help = "the largest norm allowed"},
                                  AXIS_FIELD,
                                  {0},
                              }},
};

static const ComponentType unit_norm = {
    "UnitNorm",
    "unit_norm",
    "Scales weights to a norm of 1.",
    {sizeof(NormOptions), .fields = (const Field[]){AXIS_FIELD, {0}}},
};

static const ComponentType non_neg = {"NonNeg", "non_neg", .help = "Sets negative weights to 0."};

const Family constraint_family = {
    "constraint", .types = (const ComponentType *const[]){&max_norm, &non_neg, &unit_norm, NULL}};

static void non_negative(const Task *task)
{
    const Value *weight = task->node->out[0];
    Span own = layout_share(&weight->layout, task->shard, task->shards);
    Matrix block = {weight->data + own.first, 1, own.count, 0};
    task->kernels->activation(FN_RELU, block, block);
}

static const Op op_non_negative = {.name = "non_neg", .run = non_negative};

/* Which elements share a norm: those in rows of one group, and in one column if `by_column`. */
typedef struct Groups {
    float max_value;
    bool by_column;
    size_t count;
    size_t *of_row;
} Groups;

/* Rescales columns [first, first + width), which share no norm with any others. */
static void rescale_norms(const Groups *groups, const Value *weight, size_t first, size_t width,
                          float *norms)
{
    const Layout *layout = &weight->layout;
    size_t lanes = groups->by_column ? width : 1, step = groups->by_column;
    memset(norms, 0, groups->count * lanes * sizeof *norms);
    for (size_t row = 0; row < layout->rows; row++) {
        for (size_t j = 0; j < width; j++) {
            float w = weight->data[layout_at(layout, row, first + j)];
            norms[groups->of_row[row] * lanes + j * step] += w * w;
        }
    }
    for (size_t i = 0; i < groups->count * lanes; i++) {
        float norm = sqrtf(norms[i]);
        norms[i] = (groups->max_value ? fminf(norm, groups->max_value) : 1) / (norm + NORM_EPSILON);
    }
    for (size_t row = 0; row < layout->rows; row++)
        for (size_t j = 0; j < width; j++)
            weight->data[layout_at(layout, row, first + j)] *=
                norms[groups->of_row[row] * lanes + j * step];
}

static void limit_norms(const Task *task)
{
    const Groups *groups = task->node->params;
    const Value *weight = task->node->out[0];
    if (!groups->by_column && task->shard == 0)
        rescale_norms(groups, weight, 0, weight->layout.columns, task->scratch);
    Span own = task_columns(task, weight->layout.columns);
    for (size_t j = 0; groups->by_column && j < own.count; j += PANEL)
        rescale_norms(groups, weight, own.first + j, size_min(PANEL, own.count - j), task->scratch);
}

static const Op op_limit_norms = {
    .name = "limit_norm", .run = limit_norms, .whole_out = OPERAND(0)};

bool constraint_check(const Weight *weight, Error *error)
{
    const Component *constraint = &weight->options.constraint;
    if (!constraint->type || constraint->type == &non_neg)
        return true;
    const NormOptions *options = constraint->options;
    long rank = (long)weight->shape.rank;
    if (!options->axis.count)
        return fail_at(error, tree_place(constraint->written, "axis"),
                       "axis must name at least one axis of %s", weight->name);
    for (size_t i = 0; i < options->axis.count; i++) {
        long axis = LIST_AT(options->axis, long, i);
        if (axis < -rank || axis >= rank)
            return fail_at(error, options->axis.places[i],
                           "%s has the shape %s, so it has no axis %ld; axes count from 0",
                           weight->name, format_shape(weight->shape).text, axis);
    }
    return true;
}

static const Groups *find_groups(MemoryPool *pool, const NormOptions *options, const Value *weight)
{
    Shape shape = weight->shape;
    bool summed[MAX_RANK] = {0};
    for (size_t i = 0; i < options->axis.count; i++)
        summed[(LIST_AT(options->axis, long, i) + shape.rank) % shape.rank] = true;
    Groups *groups = POOL_NEW(pool, Groups);
    *groups = (Groups){(float)options->max_value, !summed[shape.rank - 1], 1,
                       pool_alloc(pool, weight->layout.rows, sizeof(size_t))};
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
    const Component *constraint = &weight->weight->options.constraint;
    if (!constraint->type)
        return;
    const Groups *groups =
        constraint->type == &non_neg ? NULL : find_groups(graph->pool, constraint->options, weight);
    Node *node = graph_node(graph, groups ? &op_limit_norms : &op_non_negative, BY_FEATURES, groups,
                            NO_VALUES);
    node->scratch = groups ? groups->count * PANEL : 0;
    node_writes(graph, node, weight);
}
