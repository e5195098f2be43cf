#include "passes/fusions/bn_dense_gradient.h"

#include "graph/batch_sum.h"
#include "ops/dense/matmul.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusions/bn_sparse_input.h"

BnDenseGradient unfolding_begin(const Task *task, const Value *kernel, size_t in, size_t out,
                                float *spare)
{
    const Layout *layout = &kernel->layout;
    Span own = task_columns(task, layout->columns);
    BnDenseGradient all = {.rows = layout->rows,
                           .panels = divide_up(own.count, PANEL),
                           .w = kernel->data + own.first / PANEL * layout->panel,
                           .w_panel = layout->panel,
                           .sums = spare,
                           .scale = task_in(task, in + 1).data,
                           .shift = task_in(task, in + 2).data,
                           .moments = task_out(task, out).data,
                           .totals = task_out(task, out + 1).data};
    memset(spare, 0, all.panels * PANEL * sizeof *spare);
    memcpy(spare, task_in(task, in).data, own.count * sizeof *spare);
    memset(all.moments, 0, all.rows * sizeof *all.moments);
    memset(all.totals, 0, all.rows * sizeof *all.totals);
    return all;
}

BnDenseGradient unfolding_part(const BnDenseGradient *all, Span rows, Span columns)
{
    return (BnDenseGradient){.rows = rows.count,
                             .panels = divide_up(columns.count, PANEL),
                             .w = all->w + rows.first * PANEL +
                                  panel_at(all->w_panel, columns.first),
                             .w_panel = all->w_panel,
                             .sums = all->sums + columns.first,
                             .scale = all->scale + rows.first,
                             .shift = all->shift + rows.first,
                             .moments = all->moments + rows.first,
                             .totals = all->totals + rows.first};
}

static void unfold(const Task *task)
{
    const Node *node = task->node;
    const Value *kernel = node->in[UNFOLD_KERNEL];
    BnDenseGradient all = unfolding_begin(task, kernel, UNFOLD_MORE, 1, task->scratch);
    size_t corner = (size_t)(all.w - kernel->data);
    all.h = node->in[UNFOLD_PRODUCT]->data + corner;
    all.g = node->out[0]->data + corner;
    all.h_panel = all.w_panel;
    task->kernels->bn_dense_gradient(&all);
}

const Op op_unfold = {.name = "unfold_kernel_gradient",
                      .run = unfold,
                      .whole_in = OPERAND(UNFOLD_PRODUCT) | OPERAND(UNFOLD_KERNEL) |
                                  UNFOLDING_WHOLE << UNFOLD_MORE,
                      .whole_out = OPERAND(0)};

/* x - center, by subtracting the one row from every row. */
static void center(const Task *task)
{
    Matrix out = task_out(task, 0), mean = task_in(task, 1);
    Matrix negated = {task->scratch, 1, mean.columns, 0};
    task->kernels->rescale(negated, mean, -1, 0);
    negated.rows = out.rows;
    task->kernels->add(out, task_in(task, 0), negated);
}

static const Op op_center = {.name = "center", .run = center};

/* (moments, totals, rest) -> the moments about the whole mean. */
static void total_moments(const Task *task)
{
    const Node *node = task->node;
    Matrix out = task_out(task, 0), totals = {task->scratch, 1, out.columns, out.stride};
    size_t first = task_columns(task, node->out[0]->layout.columns).first;
    task_sum_shards(task, out, node->in[0], first);
    task_sum_shards(task, totals, node->in[1], first);
    const float *rest = task_in(task, 2).data;
    for (size_t j = 0; j < out.columns; j++)
        out.data[j] -= rest[j] * totals.data[j];
}

static const Op op_total_moments = {.name = "total_moments", .run = total_moments};

/* The column sum of `dy` that has, or has not, a second factor. */
static Node *find_sum(const Graph *graph, const Value *dy, bool of_products)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if (node->op == &op_column_sum && node->in[0] == dy && !node->in[2] == !of_products)
            return node;
    }
    return NULL;
}

static void fuse(Graph *graph, Node *back)
{
    Value *dy = back->in[0], *kernel = back->in[1], *dx = back->out[0];
    Node *outer = graph_find_reader(graph, dy, &op_matmul_kernel_gradient, 1);
    if (!outer || outer->split != BY_FEATURES || !kernel->layout.packed ||
        ((const Node *)outer->params)->in[1] != kernel)
        return;
    const Node *norm = outer->in[0]->producer;
    Node *moment = find_sum(graph, dx, true), *total = find_sum(graph, dx, false);
    if (norm->op != &op_batch_norm || outer->in[0]->gradient != dx || !total ||
        graph_readers(graph, dx) != (moment ? 2 : 1))
        return;

    SplitMean mean = emit_split_mean(graph, norm);
    graph->cursor = outer;
    Node *centering =
        graph_node(graph, &op_center, BY_FEATURES, NULL, VALUES(norm->in[AFFINE_X], mean.center));
    centering->scratch = kernel->layout.rows;
    Node *product = graph_node(graph, outer->op, BY_FEATURES, outer->params,
                               VALUES(node_batch_output(graph, centering, dx->shape), dy));
    product->flops = outer->flops;
    Node *sums = graph_node(graph, &op_column_sum, BY_FEATURES, NULL, VALUES(dy, NULL, NULL, NULL));
    node_rewrite(graph, outer, &op_unfold, NULL,
                 VALUES(node_output(graph, product, STORAGE_ONCE, kernel->shape, kernel->layout),
                        kernel, node_feature_output(graph, sums, dy->layout.columns),
                        norm->in[AFFINE_SCALE], mean.shift));
    outer->flops = 0;
    outer->scratch = round_up(kernel->layout.columns, PANEL);
    Value *moments = node_output(graph, outer, STORAGE_SHARDS, dx->shape, layout_plain(dx->shape));
    Value *totals = node_output(graph, outer, STORAGE_SHARDS, dx->shape, layout_plain(dx->shape));
    if (moment) {
        node_rewrite(graph, moment, &op_total_moments, NULL, VALUES(moments, totals, mean.rest));
        moment->scratch = kernel->layout.rows;
    }
    node_rewrite(graph, total, &op_sum_shards, NULL, VALUES(totals));
}

const Fusion fuse_normalized_input = {&op_matmul_input_gradient, fuse};
