/* An Embedding's gradient is zero but for the rows that the batch used. As in Keras, the optimizer
 * still moves every row. So the update sweeps the table, and makes the gradient of a few rows at a
 * time as it goes, from a list of each row's uses. Behind a mean, each use adds its share of the
 * mean's gradient. */
#include <string.h>

#include "ops/dense/embedding.h"
#include "ops/update/update.h"
#include "passes/fusion.h"
#include "passes/fusions/embedding_mean.h"

enum { IN_DY = UPDATE_GRADIENT, IN_INDICES, IN_SHARES };
enum { SWEEP_FLOATS = 2048 };

/* Linked lists of the places in the batch at which runs of one index begin. Links count from 1. */
typedef struct Uses {
    uint32_t *first;            /* by row of the shard's */
    uint32_t *next;             /* by place */
    Matrix indices, dy, shares; /* with a row for each sample; the last may be missing */
    ScaledRow *terms;           /* room for one row's uses */
} Uses;

static size_t rows_in_sweep(const Layout *table)
{
    return size_max(SWEEP_FLOATS / table->columns, 1);
}

/* Built from the end, so that each list is in the order of the batch. */
static void list_uses(Uses uses, Span own)
{
    const Matrix indices = uses.indices;
    memset(uses.first, 0, own.count * sizeof *uses.first);
    for (size_t i = indices.rows; i-- > 0;) {
        const float *sample = matrix_row(indices, i);
        for (size_t j = indices.columns; j-- > 0;) {
            size_t row = (size_t)sample[j] - own.first, place = i * indices.columns + j;
            if (row >= own.count || (j > 0 && sample[j - 1] == sample[j]))
                continue;
            uses.next[place] = uses.first[row];
            uses.first[row] = (uint32_t)place + 1;
        }
    }
}

/* Each adds the gradients of the uses from `link` on to `sum`, which is one row. */
static void add_steps(const Kernels *kernels, Matrix sum, const Uses *uses, size_t link)
{
    const size_t steps = uses->indices.columns;
    for (; link; link = uses->next[link - 1])
        embedding_add_run(kernels, sum, uses->dy, uses->indices, (link - 1) / steps,
                          (link - 1) % steps);
}

static void add_shares(const Kernels *kernels, Matrix sum, const Uses *uses, size_t link)
{
    const size_t steps = uses->indices.columns;
    size_t count = 0;
    for (; link; link = uses->next[link - 1]) {
        size_t sample = (link - 1) / steps, step = (link - 1) % steps;
        Span run = {step,
                    embedding_run_length(matrix_row(uses->indices, sample) + step, steps - step)};
        uses->terms[count++] = (ScaledRow){(uint32_t)(sample * uses->dy.stride),
                                           shares_total(matrix_row(uses->shares, sample), run)};
    }
    if (count)
        kernels->add_scaled_rows(sum, uses->dy.data, 0, uses->terms, count);
}

static void update_table(const Task *task)
{
    const Layout *table = &task->node->out[UPDATE_WEIGHT]->layout;
    const size_t width = table->columns, sweep = rows_in_sweep(table);
    Span own = span_share(table->rows, 1, task->shard, task->shards);
    Uses uses = {.first = (uint32_t *)(task->scratch + sweep * width),
                 .indices = task_flat_in(task, IN_INDICES),
                 .dy = task_flat_in(task, IN_DY),
                 .shares = task_flat_in(task, IN_SHARES)};
    uses.next = uses.first + own.count;
    uses.terms = (ScaledRow *)(uses.next + uses.indices.rows * uses.indices.columns);
    list_uses(uses, own);

    Update update = update_begin(task);
    bool clamped = false;
    for (size_t row = 0; row < own.count; row += sweep) {
        Matrix gradient = matrix_dense(task->scratch, size_min(sweep, own.count - row), width);
        memset(gradient.data, 0, gradient.rows * width * sizeof *gradient.data);
        for (size_t i = 0; i < gradient.rows; i++) {
            if (uses.shares.data)
                add_shares(task->kernels, matrix_rows(gradient, i, 1), &uses, uses.first[row + i]);
            else
                add_steps(task->kernels, matrix_rows(gradient, i, 1), &uses, uses.first[row + i]);
        }
        Span part = {(own.first + row) * width, gradient.rows * width};
        clamped |= update_apply(task, &update, part, gradient.data);
    }
    update_end(task, &update, clamped);
}

static const Op op_embedding_update = {
    .name = "embedding_update",
    .run = update_table,
    .inputs =
        {[IN_DY] = REQUIRED(WHOLE), [IN_INDICES] = REQUIRED(WHOLE), [IN_SHARES] = OPTIONAL(WHOLE)},
    .outputs = {[UPDATE_WEIGHT] = REQUIRED(WHOLE), [UPDATE_CLIPPED] = OPTIONAL(OWN_COPY)},
};

/* A gradient that is clipped by its norm, or summed across ranks, has a second reader. */
static void apply(Graph *graph, Node *update)
{
    const Value *gradient = update->in[UPDATE_GRADIENT];
    const Node *sum = gradient->producer;
    if (sum->op != &op_embedding_backward || graph_readers(graph, gradient) != 1)
        return;
    Value *dy = sum->in[BACKWARD_DY], *indices = sum->in[BACKWARD_SAVED];
    size_t places = size_mul(graph->batch_size, shape_size(indices->shape));
    if (places >= UINT32_MAX)
        return;
    const Layout *table = &gradient->layout;
    bool offsets_fit = size_mul(graph->batch_size, round_up(table->columns, PANEL)) < UINT32_MAX;
    Value *shares = offsets_fit ? emit_shares_of_gradient(graph, dy, table->columns, &dy) : NULL;
    node_rewrite(graph, update, &op_embedding_update, update->params,
                 VALUES([IN_DY] = dy, [IN_INDICES] = indices, [IN_SHARES] = shares));
    update->scratch =
        rows_in_sweep(table) * table->columns + divide_up(table->rows, graph->shards) + places;
    if (shares)
        update->scratch += places * sizeof(ScaledRow) / sizeof(float);
}

const Fusion fuse_embedding_update = {.name = "embedding_update", .op = &op_update, .apply = apply};
