#include "passes/fusions/gram_norm.h"

#include <string.h>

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

enum { NORM_GRAM, NORM_DY, NORM_Y, NORM_BIAS, NORM_PENALTY, NORM_X, NORM_KERNEL };

/* The rounding error is some twenty roundings of a float, of the size of the terms. While they
 * cancel by no more than this, it stays below a thousandth of the result. */
enum { MOST_CANCELLATION = 256 };

/* A sum, and the size of what went into it. */
typedef struct CheckedSum {
    double sum, magnitude;
} CheckedSum;

/* sum(XX' * DD'). Its terms off the diagonal are bounded by those on it. */
static CheckedSum gram_terms(const Task *task)
{
    Matrix dy = task_in(task, NORM_DY);
    size_t cells = dy.rows * dy.rows;
    float *dy_gram = task->scratch;
    gram(task->kernels, dy_gram, dy, dy_gram + round_up(cells, PANEL));
    CheckedSum terms = {0};
    for (size_t shard = 0; shard < task->shards; shard++) {
        const float *x_gram = value_copy(task->node->in[NORM_GRAM], shard);
        terms.sum += task->kernels->dot(dy_gram, x_gram, cells);
        for (size_t diagonal = 0; diagonal < cells; diagonal += dy.rows + 1)
            terms.magnitude += (double)dy_gram[diagonal] * x_gram[diagonal];
    }
    return terms;
}

/* Adds 4 l2 <D, XW> + 4 l2^2 |W|^2. */
static void add_penalty_terms(const Task *task, float l2, CheckedSum *terms)
{
    Matrix dy = task_in(task, NORM_DY);
    CenteredMatrix product = {task_in(task, NORM_Y), task_in(task, NORM_BIAS).data};
    task->kernels->column_sums(task->scratch, (CenteredMatrix){dy, NULL}, product, 1, false);
    double cross = 0, twice = 2.0 * l2;
    for (size_t j = 0; j < dy.columns; j++)
        cross += task->scratch[j];
    double squares = twice * twice * task_in(task, NORM_PENALTY).data[PENALTY_SQUARES];
    terms->sum += 2 * twice * cross + squares;
    terms->magnitude += squares;
}

/* The squared norm from the gradient itself, which is made a panel at a time. */
static double direct_norm(const Task *task)
{
    const Value *kernel = task->node->in[NORM_KERNEL];
    const Layout *layout = &kernel->layout;
    Matrix x = task_in(task, NORM_X), dy = task_in(task, NORM_DY);
    size_t first = task_columns(task, layout->columns).first;
    double squares = 0;
    for (size_t j = 0; j < dy.columns; j += PANEL) {
        memset(task->scratch, 0, layout->panel * sizeof *task->scratch); /* for the padding */
        task->kernels->gemm(&(Gemm){.rows = layout->rows,
                                    .columns = size_min(PANEL, dy.columns - j),
                                    .depth = x.rows,
                                    .a = x.data,
                                    .a_rows = {.stride = 1},
                                    .a_depth = {.stride = x.stride},
                                    .b = dy.data + j,
                                    .b_stride = dy.stride,
                                    .b_panel = PANEL,
                                    .c = task->scratch,
                                    .c_rows = {.stride = PANEL},
                                    .c_panel = layout->panel});
        const float *w = kernel->data + layout_at(layout, 0, first + j);
        squares +=
            task->kernels->gradient_squares(task->scratch, w, layout->panel, 0, kernel->weight->l2);
    }
    return squares;
}

/* The squared norm is a sum over the columns of D and W, so each shard takes its own. */
static void norm_from_grams(const Task *task)
{
    float l2 = task->node->in[NORM_KERNEL]->weight->l2;
    CheckedSum squares = gram_terms(task);
    if (l2 != 0)
        add_penalty_terms(task, l2, &squares);
    bool precise = isfinite(squares.sum) && squares.sum * MOST_CANCELLATION >= squares.magnitude;
    *task_out(task, OP_OUTPUT).data = (float)(precise ? squares.sum : direct_norm(task));
}

static const Op op_norm_from_grams = {
    .name = "gradient_norm_from_grams",
    .run = norm_from_grams,
    .inputs = {[NORM_GRAM] = REQUIRED(WHOLE),
               [NORM_DY] = REQUIRED(COLUMNS),
               [NORM_Y] = REQUIRED(COLUMNS),
               [NORM_BIAS] = OPTIONAL(COLUMNS),
               [NORM_PENALTY] = OPTIONAL(OWN_COPY),
               [NORM_X] = REQUIRED(WHOLE),
               [NORM_KERNEL] = REQUIRED(COLUMNS)},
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

    Value *penalty = kernel->weight->l2 != 0 ? emit_penalty_sums(graph, kernel) : NULL;
    node_rewrite(
        graph, norm, &op_norm_from_grams, NULL,
        VALUES(grams, dy, forward->out[OP_OUTPUT], forward->in[MATMUL_BIAS], penalty, x, kernel));
    norm->scratch =
        size_max((dy->layout.columns + padded_batch) * padded_batch, kernel->layout.panel);
    norm->flops = 2.0 * batch * batch * dy->layout.columns;
}
