#include "ops/norm/columns.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "graph/task.h"

static CenteredMatrix centered_in(const Task *task, size_t batch, size_t center)
{
    return (CenteredMatrix){task_in(task, batch), task_in(task, center).data};
}

/* A node that is split by samples has a second output, for its own use from tile to tile. */
enum { COLUMN_SUM_LOST = OP_OUTPUT + 1 };

void add_compensated(float *sums, float *lost, const float *terms, size_t count)
{
    for (size_t j = 0; j < count; j++) {
        float term = terms[j] + lost[j], sum = sums[j] + term;
        lost[j] = isfinite(sum) ? term - (sum - sums[j]) : 0;
        sums[j] = sum;
    }
}

static void sum_columns(const Task *task, float scale)
{
    CenteredMatrix a = centered_in(task, COLUMN_SUM_A, COLUMN_SUM_A_CENTER);
    CenteredMatrix b = centered_in(task, COLUMN_SUM_B, COLUMN_SUM_B_CENTER);
    Matrix sums = task_out(task, OP_OUTPUT);
    float *lost = task_out(task, COLUMN_SUM_LOST).data;
    if (task->accumulate) {
        task->kernels->column_sums(task->scratch, a, b, scale, false);
        add_compensated(sums.data, lost, task->scratch, sums.columns);
        return;
    }
    task->kernels->column_sums(sums.data, a, b, scale, false);
    if (lost)
        memset(lost, 0, sums.columns * sizeof *lost);
}

static void column_sum(const Task *task)
{
    sum_columns(task, 1);
}

enum { COLUMN_MEAN_COUNT = COLUMN_SUM_B_CENTER + 1 };

static void column_mean(const Task *task)
{
    const float *count = task_in(task, COLUMN_MEAN_COUNT).data;
    size_t rows = task->step->total_rows * task->node->in[COLUMN_SUM_A]->layout.rows;
    sum_columns(task, 1 / (count ? fmaxf(*count, 1) : (float)rows));
}

#define COLUMN_SUM_INPUTS                                                          \
    [COLUMN_SUM_A] = REQUIRED(COLUMNS), [COLUMN_SUM_A_CENTER] = OPTIONAL(COLUMNS), \
    [COLUMN_SUM_B] = OPTIONAL(COLUMNS), [COLUMN_SUM_B_CENTER] = OPTIONAL(COLUMNS)

const Op op_column_sum = {
    .name = "column_sum",
    .run = column_sum,
    .inputs = {COLUMN_SUM_INPUTS},
    .outputs = {[OP_OUTPUT] = REQUIRED(COLUMNS), [COLUMN_SUM_LOST] = OPTIONAL(WHOLE)},
};

static const Op op_column_mean = {
    .name = "column_mean",
    .run = column_mean,
    .inputs = {COLUMN_SUM_INPUTS, [COLUMN_MEAN_COUNT] = OPTIONAL(WHOLE)},
    .outputs = {[OP_OUTPUT] = REQUIRED(COLUMNS), [COLUMN_SUM_LOST] = OPTIONAL(WHOLE)},
};

static Value *emit_reduction(Graph *graph, const Op *op, Split split, Values inputs)
{
    Node *node = graph_node(graph, op, split, NULL, inputs);
    Shape shape = SHAPE(node->in[COLUMN_SUM_A]->layout.columns);
    Value *sum = node_batch_sum(graph, node, shape, layout_plain(shape));
    if (split == BY_SAMPLES) {
        node_shards_output(graph, node, shape);
        node->scratch = shape_size(shape);
    }
    return sum;
}

Value *emit_column_sum(Graph *graph, Split split, Value *x)
{
    return emit_reduction(graph, &op_column_sum, split, VALUES(x));
}

Value *emit_column_mean(Graph *graph, Split split, Value *x)
{
    return emit_reduction(graph, &op_column_mean, split, VALUES(x));
}

Value *emit_column_dot(Graph *graph, Split split, Value *a, CenteredValue b)
{
    return emit_reduction(graph, &op_column_sum, split, VALUES(a, NULL, b.batch, b.center));
}

Value *emit_column_variance(Graph *graph, Split split, Value *x, Value *mean)
{
    return emit_reduction(graph, &op_column_mean, split, VALUES(x, mean, x, mean));
}

enum { DEVIATIONS_X, DEVIATIONS_CENTER, DEVIATIONS_MASK };

/* x less its center, and 0 at padding. */
static void masked_deviations(const Task *task)
{
    CenteredMatrix x = centered_in(task, DEVIATIONS_X, DEVIATIONS_CENTER);
    Matrix mask = task_flat_in(task, DEVIATIONS_MASK), y = task_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++) {
        float counts = matrix_row(mask, i / mask.columns)[i % mask.columns];
        const float *in = matrix_row(x.block, i);
        float *out = matrix_row(y, i);
        for (size_t j = 0; j < y.columns; j++)
            out[j] = (x.center ? in[j] - x.center[j] : in[j]) * counts;
    }
}

static const Op op_masked_deviations = {
    .name = "masked_deviations",
    .run = masked_deviations,
    .inputs = {[DEVIATIONS_X] = REQUIRED(SAMPLES),
               [DEVIATIONS_CENTER] = OPTIONAL(WHOLE),
               [DEVIATIONS_MASK] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static Value *emit_masked_deviations(Graph *graph, CenteredValue x, Value *mask)
{
    Node *node =
        graph_node(graph, &op_masked_deviations, BY_SAMPLES, NULL, VALUES(x.batch, x.center, mask));
    return node_batch_output(graph, node, x.batch->shape);
}

Value *emit_masked_column_mean(Graph *graph, Value *x, Value *mask, Value *count)
{
    Value *terms = emit_masked_deviations(graph, (CenteredValue){.batch = x}, mask);
    return emit_reduction(graph, &op_column_mean, BY_SAMPLES,
                          VALUES(terms, [COLUMN_MEAN_COUNT] = count));
}

Value *emit_masked_column_variance(Graph *graph, CenteredValue x, Value *mask, Value *count)
{
    Value *terms = emit_masked_deviations(graph, x, mask);
    return emit_reduction(graph, &op_column_mean, BY_SAMPLES,
                          VALUES(terms, [COLUMN_SUM_B] = terms, [COLUMN_MEAN_COUNT] = count));
}

void affine_run(const Task *task)
{
    Affine affine = {.x = centered_in(task, AFFINE_X, AFFINE_CENTER),
                     .scale = task_in(task, AFFINE_SCALE).data,
                     .shift = task_in(task, AFFINE_SHIFT).data,
                     .extra = task_in(task, AFFINE_EXTRA),
                     .extra_scale = task_in(task, AFFINE_EXTRA_SCALE).data,
                     .relu = task->node->relu};
    task->kernels->affine(task_out(task, OP_OUTPUT), &affine);
}

static void affine_backward(Graph *graph, const Node *node)
{
    CenteredValue dy = {.batch = node_dy(node)};
    Value *dx = emit_affine(graph, node->split, dy, node->in[AFFINE_SCALE], NULL);
    graph_add_gradient(graph, node->in[AFFINE_X], dx);
}

const Op op_affine = {
    .name = "affine",
    .run = affine_run,
    .backward = affine_backward,
    .inputs = {AFFINE_INPUTS},
    .outputs = {REQUIRED(COLUMNS)},
    .takes_relu = true,
};

Value *emit_affine(Graph *graph, Split split, CenteredValue x, Value *scale, Value *shift)
{
    Node *node =
        graph_node(graph, &op_affine, split, NULL, VALUES(x.batch, x.center, scale, shift));
    return node_batch_output(graph, node, x.batch->shape);
}
