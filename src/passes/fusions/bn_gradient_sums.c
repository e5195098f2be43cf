/* A batch norm's backward pass sums dy, and dy times its input. Here one pass makes both sums, and
 * applies the gradient of a ReLU that follows the norm as it goes. */
#include <string.h>

#include "graph/task.h"
#include "ops/elementwise/activation.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

enum { IN_DY, IN_X, IN_MEAN, IN_RELU_OUTPUT };
enum { OUT_SUMS, OUT_PRODUCTS, OUT_GATED, OUT_LOST };

static void sum_gradients(const Task *task)
{
    float *sums = task_out(task, OUT_SUMS).data, *products = task_out(task, OUT_PRODUCTS).data;
    float *lost = task_out(task, OUT_LOST).data;
    Matrix dy = task_in(task, IN_DY);
    const size_t width = dy.columns;
    ColumnMoments moments = {.a = {.block = dy},
                             .b = {task_in(task, IN_X), task_in(task, IN_MEAN).data},
                             .gate = task_in(task, IN_RELU_OUTPUT),
                             .gated = task_out(task, OUT_GATED),
                             .relu = *(const Rectifier *)task->node->params,
                             .sums = task->accumulate ? task->scratch : sums,
                             .products = task->accumulate ? task->scratch + width : products};
    task->kernels->column_moments(&moments);
    if (task->accumulate) {
        add_compensated(sums, lost, moments.sums, width);
        add_compensated(products, lost + width, moments.products, width);
    } else if (lost) {
        memset(lost, 0, 2 * width * sizeof *lost);
    }
}

static const Op op_gradient_sums = {
    .name = "batch_norm_gradient_sums",
    .run = sum_gradients,
    .inputs = {[IN_DY] = REQUIRED(COLUMNS),
               [IN_X] = REQUIRED(COLUMNS),
               [IN_MEAN] = REQUIRED(COLUMNS),
               [IN_RELU_OUTPUT] = OPTIONAL(COLUMNS)},
    .outputs = {[OUT_SUMS] = REQUIRED(COLUMNS),
                [OUT_PRODUCTS] = REQUIRED(COLUMNS),
                [OUT_GATED] = OPTIONAL(COLUMNS),
                [OUT_LOST] = OPTIONAL(WHOLE)},
};

/* The norm's own sum of dy. Another layer may sum the same dy, for its bias. */
static Node *find_plain_sum(const Graph *graph, const Node *dot)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if (node->op != &op_column_sum || node->layer != dot->layer || node->split != dot->split)
            continue;
        if (node->in[COLUMN_SUM_A] == dot->in[COLUMN_SUM_A] && !node->in[COLUMN_SUM_B])
            return node;
    }
    return NULL;
}

static void apply(Graph *graph, Node *dot)
{
    Value *dy = dot->in[COLUMN_SUM_A], *x = dot->in[COLUMN_SUM_B];
    Value *mean = dot->in[COLUMN_SUM_B_CENTER];
    const Node *sum = mean && !dot->in[COLUMN_SUM_A_CENTER] ? find_plain_sum(graph, dot) : NULL;
    if (!sum)
        return;
    const Node *relu = dy->producer;
    bool is_relu6 = relu->op == &op_relu6_gradient;
    bool gates = (is_relu6 || relu->op == &op_relu_gradient) && relu->split == dot->split;
    static const Rectifier plain = RELU, capped = RELU6;

    graph_insert_before(graph, sum);
    if (gates)
        graph->cursor = relu;
    Node *node = graph_node(
        graph, &op_gradient_sums, dot->split, is_relu6 ? &capped : &plain,
        VALUES([IN_DY] = gates ? relu->in[BACKWARD_DY] : dy, [IN_X] = x, [IN_MEAN] = mean,
               [IN_RELU_OUTPUT] = gates ? relu->in[BACKWARD_SAVED] : NULL));
    node_adopt(node, sum->out[OP_OUTPUT]);
    node_adopt(node, dot->out[OP_OUTPUT]);
    if (gates)
        node_adopt(node, dy);
    else
        node_writes(node, NULL);
    if (node->split == BY_SAMPLES) {
        node->scratch = 2 * x->layout.columns;
        node_shards_output(graph, node, SHAPE(node->scratch));
    }
}

const Fusion fuse_bn_gradient_sums = {
    .name = "bn_gradient_sums", .op = &op_column_sum, .apply = apply};
