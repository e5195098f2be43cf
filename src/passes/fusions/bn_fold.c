/* At inference a batch norm is a scale and a shift for each feature. The layer before it takes them
 * into its kernel and its bias, once for all batches:
 *
 *   (x W + b - mean) scale + shift = x (W scale) + (b - mean) scale + shift
 */
#include <string.h>

#include "graph/task.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

enum { IN_KERNEL, IN_BIAS, IN_MEAN, IN_SCALE, IN_SHIFT };
enum { OUT_KERNEL, OUT_BIAS };

static void fold(const Task *task)
{
    const Value *kernel = task->node->in[IN_KERNEL], *folded = task->node->out[OUT_KERNEL];
    const Layout *layout = &kernel->layout;
    const float *scale = task_in(task, IN_SCALE).data;
    Span own = task_columns(task, layout->columns);
    for (size_t j = 0; j < own.count; j += PANEL) {
        size_t at = layout_at(layout, 0, own.first + j);
        Matrix from = {.data = kernel->data + at,
                       .rows = layout->rows,
                       .columns = size_min(PANEL, own.count - j),
                       .stride = layout->stride};
        Matrix to = from;
        to.data = folded->data + at;
        if (layout->packed && to.columns < PANEL)
            memset(to.data, 0, layout->panel * sizeof *to.data);
        task->kernels->affine(to, &(Affine){.x = {.block = from}, .scale = scale + j});
    }

    const float *bias = task_in(task, IN_BIAS).data, *mean = task_in(task, IN_MEAN).data;
    const float *shift = task_in(task, IN_SHIFT).data;
    float *new_bias = task_out(task, OUT_BIAS).data;
    for (size_t j = 0; j < own.count; j++)
        new_bias[j] = ((bias ? bias[j] : 0) - mean[j]) * scale[j] + shift[j];
}

static const Op op_fold = {
    .name = "fold_batch_norm",
    .run = fold,
    .inputs = {[IN_KERNEL] = REQUIRED(COLUMNS),
               [IN_BIAS] = OPTIONAL(COLUMNS),
               [IN_MEAN] = REQUIRED(COLUMNS),
               [IN_SCALE] = REQUIRED(COLUMNS),
               [IN_SHIFT] = REQUIRED(COLUMNS)},
    .outputs = {[OUT_KERNEL] = REQUIRED(COLUMNS), [OUT_BIAS] = REQUIRED(COLUMNS)},
};

static void apply(Graph *graph, Node *norm)
{
    Value *x = norm->in[AFFINE_X], *mean = norm->in[AFFINE_CENTER];
    Node *product = x->producer;
    if (graph->training || !product->op->projects || graph_readers(graph, x) != 1)
        return;
    if (!mean || !mean->weight || !norm->in[AFFINE_SHIFT])
        return;
    Value *kernel = product->in[PRODUCT_KERNEL];
    if (!kernel->weight || kernel->layout.columns != x->layout.columns)
        return;

    node_move_before(graph, norm->in[AFFINE_SCALE]->producer, product);
    graph->cursor = product;
    Node *node = graph_node(graph, &op_fold, BY_FEATURES, NULL,
                            VALUES(kernel, product->in[PRODUCT_BIAS], mean, norm->in[AFFINE_SCALE],
                                   norm->in[AFFINE_SHIFT]));
    product->in[PRODUCT_KERNEL] =
        node_output(graph, node, STORAGE_ONCE, kernel->shape, kernel->layout);
    product->in[PRODUCT_BIAS] = node_vector_output(graph, node, x->layout.columns);
    node_replace_output(product, norm->out[OP_OUTPUT]);
}

const Fusion fuse_bn_fold = {.name = "bn_fold", .op = &op_affine, .apply = apply};
