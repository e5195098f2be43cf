/* A mean of embeddings is a weighted sum of the table's rows, so the sequence of them need not
 * exist. Each step's weight is its *share*, which is 0 if the step is masked. */
#include "passes/fusions/embedding_mean.h"

#include <string.h>

#include "ops/dense/embedding.h"
#include "ops/pool/global_pooling.h"
#include "ops/shape/broadcast.h"
#include "passes/fusion.h"

static void equal_shares(const Task *task)
{
    const float *share = task->node->params;
    Matrix shares = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < shares.rows; i++)
        for (size_t step = 0; step < shares.columns; step++)
            matrix_row(shares, i)[step] = *share;
}

static void masked_shares(const Task *task)
{
    Matrix masks = task_flat_in(task, OP_INPUT), shares = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < shares.rows; i++)
        task->kernels->rescale(matrix_rows(shares, i, 1), matrix_rows(masks, i, 1),
                               masked_mean_share(matrix_row(masks, i), masks.columns), 0);
}

static const Op op_equal_shares = {
    .name = "shares", .run = equal_shares, .outputs = {REQUIRED(SAMPLES)}};

static const Op op_masked_shares = {
    .name = "shares",
    .run = masked_shares,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

/* For a node that takes a mean of rows of `width`, or that mean's gradient. Null if it joins or
 * repeats anything other than whole rows of the `sequence`. */
static Value *emit_shares(Graph *graph, const Node *mean, const Value *sequence, size_t width)
{
    size_t steps = shape_size(sequence->shape) / width;
    Node *node;
    if (mean->op == &op_masked_mean || mean->op == &op_masked_mean_gradient) {
        if (shape_size(mean->in[MEAN_MASK]->shape) != steps)
            return NULL;
        node = graph_node(graph, &op_masked_shares, BY_SAMPLES, NULL, VALUES(mean->in[MEAN_MASK]));
    } else {
        const RepeatParams *params = mean->params;
        if (params->repetition.count != 1 || params->repetition.levels[0].length != width)
            return NULL;
        node = graph_node(graph, &op_equal_shares, BY_SAMPLES, &params->scale, NO_VALUES);
    }
    return node_batch_output(graph, node, SHAPE(steps));
}

Value *emit_shares_of_gradient(Graph *graph, Value *dy, size_t width, Value **mean_dy)
{
    const Node *spread = value_base(dy)->producer;
    if (spread->op != &op_repeat && spread->op != &op_masked_mean_gradient)
        return NULL;
    Value *shares = emit_shares(graph, spread, dy, width);
    if (shares)
        *mean_dy = spread->in[MEAN_SOURCE];
    return shares;
}

float shares_total(const float *shares, Span steps)
{
    double total = 0;
    for (size_t step = steps.first; step < span_end(steps); step++)
        total += shares[step];
    return (float)total;
}

enum { IN_SHARES = EMBEDDING_TABLE + 1 };

/* A run of one index, such as padding, is a single term. */
static size_t list_terms(ScaledRow *terms, const float *indices, const float *shares, size_t steps,
                         size_t width)
{
    size_t count = 0;
    for (Span run = {0, 0}; run.first < steps; run.first += run.count) {
        run.count = embedding_run_length(indices + run.first, steps - run.first);
        float factor = shares_total(shares, run);
        if (factor != 0)
            terms[count++] = (ScaledRow){(uint32_t)((size_t)indices[run.first] * width), factor};
    }
    return count;
}

static void embedding_mean(const Task *task)
{
    Matrix indices = task_flat_in(task, EMBEDDING_INDICES), shares = task_flat_in(task, IN_SHARES);
    Matrix table = task_in(task, EMBEDDING_TABLE), means = task_flat_out(task, OP_OUTPUT);
    ScaledRow *terms = (ScaledRow *)task->scratch;
    for (size_t i = 0; i < means.rows; i++) {
        size_t count = list_terms(terms, matrix_row(indices, i), matrix_row(shares, i),
                                  indices.columns, table.columns);
        memset(matrix_row(means, i), 0, means.columns * sizeof *means.data);
        task->kernels->add_scaled_rows(matrix_rows(means, i, 1), table.data, 0, terms, count);
    }
}

static const Op op_embedding_mean = {
    .name = "embedding_mean",
    .run = embedding_mean,
    .inputs = {[EMBEDDING_INDICES] = REQUIRED(SAMPLES),
               [EMBEDDING_TABLE] = REQUIRED(WHOLE),
               [IN_SHARES] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void apply(Graph *graph, Node *mean)
{
    Value *sequence = mean->in[MEAN_SOURCE];
    const Node *lookup = value_base(sequence)->producer;
    if (!lookup || lookup->op != &op_embedding)
        return;
    Value *table = lookup->in[EMBEDDING_TABLE];
    Value *shares = emit_shares(graph, mean, sequence, table->layout.columns);
    if (!shares)
        return;
    node_rewrite(graph, mean, &op_embedding_mean, NULL,
                 VALUES([EMBEDDING_INDICES] = lookup->in[EMBEDDING_INDICES],
                        [EMBEDDING_TABLE] = table, [IN_SHARES] = shares));
    mean->scratch = shape_size(shares->shape) * sizeof(ScaledRow) / sizeof(float);
}

const Fusion fuse_embedding_mean = {.name = "embedding_mean", .op = &op_reduce_sum, .apply = apply};
const Fusion fuse_masked_embedding_mean = {
    .name = "masked_embedding_mean", .op = &op_masked_mean, .apply = apply};
