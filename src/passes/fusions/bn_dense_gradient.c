#include "passes/fusions/bn_dense_gradient.h"

#include <string.h>

#include "graph/batch_sum.h"
#include "ops/dense/matmul.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"
#include "passes/fusions/bn_sparse_input.h"

BnDenseGradient bn_dense_gradient_begin(const Task *task, BnDenseOperands operands, float *spare)
{
    const Layout *layout = &operands.kernel->layout;
    Span own = task_columns(task, layout->columns);
    BnDenseGradient all = {.rows = layout->rows,
                           .panels = divide_up(own.count, PANEL),
                           .w = operands.kernel->data + own.first / PANEL * layout->panel,
                           .w_panel = layout->panel,
                           .sums = spare,
                           .scale = operands.scale,
                           .shift = operands.shift,
                           .moments = operands.moments,
                           .totals = operands.totals};
    memset(spare, 0, all.panels * PANEL * sizeof *spare);
    memcpy(spare, operands.sums, own.count * sizeof *spare);
    memset(all.moments, 0, all.rows * sizeof *all.moments);
    memset(all.totals, 0, all.rows * sizeof *all.totals);
    return all;
}

BnDenseGradient bn_dense_gradient_part(const BnDenseGradient *all, Span rows, Span columns)
{
    size_t corner = rows.first * PANEL + panel_at(all->w_panel, columns.first);
    return (BnDenseGradient){.rows = rows.count,
                             .panels = divide_up(columns.count, PANEL),
                             .w = all->w + corner,
                             .w_panel = all->w_panel,
                             .sums = all->sums + columns.first,
                             .scale = all->scale + rows.first,
                             .shift = all->shift + rows.first,
                             .moments = all->moments + rows.first,
                             .totals = all->totals + rows.first};
}

static void bn_dense_gradient(const Task *task)
{
    const Node *node = task->node;
    BnDenseOperands operands = {.kernel = node->in[BN_DENSE_KERNEL],
                                .sums = task_in(task, BN_DENSE_SUMS).data,
                                .scale = task_in(task, BN_DENSE_SCALE).data,
                                .shift = task_in(task, BN_DENSE_SHIFT).data,
                                .moments = task_out(task, BN_DENSE_MOMENTS).data,
                                .totals = task_out(task, BN_DENSE_TOTALS).data};
    BnDenseGradient all = bn_dense_gradient_begin(task, operands, task->scratch);
    size_t corner = (size_t)(all.w - operands.kernel->data);
    all.h = node->in[BN_DENSE_H]->data + corner;
    all.g = node->out[BN_DENSE_GRADIENT]->data + corner;
    all.h_panel = all.w_panel;
    task->kernels->bn_dense_gradient(&all);
}

const Op op_bn_dense_gradient = {
    .name = "unfold_kernel_gradient",
    .run = bn_dense_gradient,
    .inputs = {[BN_DENSE_H] = REQUIRED(COLUMNS),
               [BN_DENSE_KERNEL] = REQUIRED(COLUMNS),
               [BN_DENSE_SUMS] = REQUIRED(COLUMNS),
               [BN_DENSE_SCALE] = REQUIRED(WHOLE),
               [BN_DENSE_SHIFT] = REQUIRED(WHOLE)},
    .outputs = {[BN_DENSE_GRADIENT] = REQUIRED(COLUMNS),
                [BN_DENSE_MOMENTS] = REQUIRED(OWN_COPY),
                [BN_DENSE_TOTALS] = REQUIRED(OWN_COPY)},
};

/* A batch less one row. */
static void subtract_center(const Task *task)
{
    Matrix out = task_out(task, OP_OUTPUT), center = task_in(task, BINARY_B);
    task->kernels->rescale(matrix_dense(task->scratch, 1, out.columns), center, -1, 0);
    task->kernels->add(out, task_in(task, BINARY_A),
                       matrix_broadcast(task->scratch, out.rows, out.columns));
}

static const Op op_subtract_center = {
    .name = "center",
    .run = subtract_center,
    .inputs = {[BINARY_A] = REQUIRED(COLUMNS), [BINARY_B] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

enum { TOTAL_MOMENTS, TOTAL_TOTALS, TOTAL_REST };

/* Adds up the shards' moments, and moves them from the center to the whole mean. */
static void total_moments(const Task *task)
{
    const Node *node = task->node;
    Matrix moments = task_out(task, OP_OUTPUT);
    Matrix totals = matrix_dense(task->scratch, 1, moments.columns);
    size_t first = task_columns(task, node->out[OP_OUTPUT]->layout.columns).first;
    task_sum_shards(task, moments, node->in[TOTAL_MOMENTS], first);
    task_sum_shards(task, totals, node->in[TOTAL_TOTALS], first);
    const float *rest = task_in(task, TOTAL_REST).data;
    for (size_t j = 0; j < moments.columns; j++)
        moments.data[j] -= rest[j] * totals.data[j];
}

static const Op op_total_moments = {
    .name = "total_moments",
    .run = total_moments,
    .inputs = {[TOTAL_MOMENTS] = REQUIRED(WHOLE),
               [TOTAL_TOTALS] = REQUIRED(WHOLE),
               [TOTAL_REST] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

/* The nodes around dY = D W'. */
typedef struct BnDenseMatch {
    const Node *norm;
    Node *backward_weights; /* makes the kernel's gradient */
    Node *total, *moment;   /* the norm's two sums over dY; it has no moment without a gamma */
} BnDenseMatch;

static Node *find_column_sum(const Graph *graph, const Value *a, bool of_products)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if (node->op != &op_column_sum || node->in[COLUMN_SUM_A] != a)
            continue;
        if ((node->in[COLUMN_SUM_B] != NULL) == of_products)
            return node;
    }
    return NULL;
}

static bool match(const Graph *graph, const Node *backward_data, BnDenseMatch *found)
{
    const Value *d = backward_data->in[MATMUL_DX_DY], *dy = backward_data->out[OP_OUTPUT];
    if (!backward_data->in[MATMUL_DX_KERNEL]->layout.packed)
        return false;
    Node *backward_weights = graph_find_reader(graph, d, &op_matmul_backward_weights, MATMUL_DW_DY);
    if (!backward_weights || backward_weights->split != BY_FEATURES)
        return false;

    /* Two layers that are added share one D. Only this one's input has dY for its gradient. */
    const Value *y = backward_weights->in[MATMUL_DW_X];
    if (y->producer->op != &op_batch_norm || y->gradient != dy)
        return false;
    if (y->producer->relu || y->producer->in[AFFINE_EXTRA] || y->producer->split != BY_FEATURES)
        return false;

    *found = (BnDenseMatch){.norm = y->producer,
                            .backward_weights = backward_weights,
                            .total = find_column_sum(graph, dy, false),
                            .moment = find_column_sum(graph, dy, true)};
    size_t sums = found->moment ? 2 : 1;
    return found->total && graph_readers(graph, dy) == sums;
}

/* H = (x - center)' D */
static Value *emit_centered_product(Graph *graph, const BnDenseMatch *found, Value *center)
{
    Value *x = found->norm->in[AFFINE_X], *d = found->backward_weights->in[MATMUL_DW_DY];
    const Value *gradient = found->backward_weights->out[OP_OUTPUT];
    Node *centering = graph_node(graph, &op_subtract_center, BY_FEATURES, NULL, VALUES(x, center));
    centering->scratch = x->layout.columns;
    Value *centered = node_batch_output(graph, centering, x->shape);
    Node *product =
        graph_node(graph, &op_matmul_backward_weights, BY_FEATURES, NULL, VALUES(centered, d));
    product->flops = found->backward_weights->flops;
    return node_output(graph, product, STORAGE_ONCE, gradient->shape, gradient->layout);
}

static void apply(Graph *graph, Node *backward_data)
{
    BnDenseMatch found;
    if (!match(graph, backward_data, &found))
        return;
    Value *d = backward_data->in[MATMUL_DX_DY], *kernel = backward_data->in[MATMUL_DX_KERNEL];
    SplitMean mean = emit_split_mean(graph, found.norm);

    Node *node = found.backward_weights;
    graph_insert_before(graph, node);
    Value *h = emit_centered_product(graph, &found, mean.center);
    Node *summing = graph_node(graph, &op_column_sum, BY_FEATURES, NULL, VALUES(d));
    Value *sums = node_vector_output(graph, summing, d->layout.columns);
    node_rewrite(graph, node, &op_bn_dense_gradient, NULL,
                 VALUES(h, kernel, sums, found.norm->in[AFFINE_SCALE], mean.shift));
    node->flops = 0;
    node->scratch = round_up(kernel->layout.columns, PANEL);
    Value *moments = node_shards_output(graph, node, SHAPE(kernel->layout.rows));
    Value *totals = node_shards_output(graph, node, SHAPE(kernel->layout.rows));

    node_rewrite(graph, found.total, &op_sum_shards, NULL, VALUES(totals));
    if (found.moment) {
        node_rewrite(graph, found.moment, &op_total_moments, NULL,
                     VALUES(moments, totals, mean.rest));
        found.moment->scratch = kernel->layout.rows;
    }
}

const Fusion fuse_bn_dense_gradient = {
    .name = "bn_dense_gradient", .op = &op_matmul_backward_data, .apply = apply};
