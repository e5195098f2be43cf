#include "passes/fusions/gram_norm.h"

#include "graph/edit.h"
#include "ops/dense/matmul.h"
#include "ops/dense/transpose.h"
#include "ops/update/penalty.h"

/* out = x x', with no gaps between its rows. `spare` takes x'. */
static void gram(const Kernels *kernels, float *out, Matrix x, float *spare)
{
    Matrix x_t = transpose_into(kernels, spare, x);
    kernels->gemm(&(Gemm){.rows = x.rows,
                          .columns = x.rows,
                          .depth = x.columns,
                          .a = x.data,
                          .a_rows = {.stride = x.stride},
                          .a_depth = {.stride = 1},
                          .b = x_t.data,
                          .b_stride = x_t.stride,
                          .b_panel = PANEL,
                          .b_padded = true,
                          .c = out,
                          .c_rows = {.stride = x.rows},
                          .c_panel = PANEL});
}

/* Each shard's columns give one term of XX'. */
static void input_gram(const Task *task)
{
    gram(task->kernels, task_out(task, OP_OUTPUT).data, task_in(task, OP_INPUT), task->scratch);
}

static const Op op_input_gram = {
    .name = "gram",
    .run = input_gram,
    .inputs = {REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(OWN_COPY)},
};

enum { NORM_GRAM, NORM_DY, NORM_Y, NORM_BIAS, NORM_PENALTY };

/* 4 l2 <D, XW> + 4 l2^2 |W|^2, over this shard's columns. */
static double penalty_terms(const Task *task, float l2)
{
    Matrix dy = task_in(task, NORM_DY);
    CenteredMatrix product = {task_in(task, NORM_Y), task_in(task, NORM_BIAS).data};
    task->kernels->column_sums(task->scratch, (CenteredMatrix){dy, NULL}, product, 1, false);
    double cross = 0, twice = 2.0 * l2;
    for (size_t j = 0; j < dy.columns; j++)
        cross += task->scratch[j];
    return 2 * twice * cross + twice * twice * task_in(task, NORM_PENALTY).data[PENALTY_SQUARES];
}

/* The squared norm is a sum over the columns of D and W, so each shard takes its own. */
static void norm_from_grams(const Task *task)
{
    const float *l2 = task->node->params;
    const Value *input_grams = task->node->in[NORM_GRAM];
    Matrix dy = task_in(task, NORM_DY);
    size_t cells = dy.rows * dy.rows;
    float *dy_gram = task->scratch;
    gram(task->kernels, dy_gram, dy, dy_gram + round_up(cells, PANEL));
    double squares = 0;
    for (size_t shard = 0; shard < task->shards; shard++)
        squares += task->kernels->dot(dy_gram, value_copy(input_grams, shard), cells);
    if (*l2 != 0)
        squares += penalty_terms(task, *l2);
    *task_out(task, OP_OUTPUT).data = (float)squares;
}

static const Op op_norm_from_grams = {
    .name = "gradient_norm_from_grams",
    .run = norm_from_grams,
    .inputs = {[NORM_GRAM] = REQUIRED(WHOLE),
               [NORM_DY] = REQUIRED(COLUMNS),
               [NORM_Y] = REQUIRED(COLUMNS),
               [NORM_BIAS] = OPTIONAL(COLUMNS),
               [NORM_PENALTY] = OPTIONAL(OWN_COPY)},
    .outputs = {REQUIRED(OWN_COPY)},
};

void rewrite_norm_with_grams(Graph *graph, Node *norm, const Node *forward, Value *dy)
{
    Value *x = forward->in[MATMUL_X], *kernel = forward->in[MATMUL_KERNEL];
    size_t batch = graph->batch_size, padded_batch = round_up(batch, PANEL);
    graph_insert_before(graph, norm);

    Node *node = graph_node(graph, &op_input_gram, BY_FEATURES, NULL, VALUES(x));
    node->scratch = x->layout.columns * padded_batch;
    node->flops = 2.0 * batch * batch * x->layout.columns;
    Value *grams = node_shards_output(graph, node, SHAPE(batch, batch));

    const float *l2 = &kernel->weight->l2;
    Value *penalty = *l2 != 0 ? emit_penalty_sums(graph, kernel) : NULL;
    node_rewrite(graph, norm, &op_norm_from_grams, l2,
                 VALUES(grams, dy, forward->out[OP_OUTPUT], forward->in[MATMUL_BIAS], penalty));
    norm->scratch = (dy->layout.columns + padded_batch) * padded_batch;
    norm->flops = 2.0 * batch * batch * dy->layout.columns;
}
