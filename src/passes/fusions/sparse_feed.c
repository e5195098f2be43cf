/* A Dense layer on a bag of words multiplies almost only zeros. So the products that read a sparse
 * feed read its nonzeros from the batch instead, and the feed is pruned unless others need it. */
#include "ops/dense/matmul.h"
#include "ops/dense/sparse_matmul.h"
#include "passes/fusion.h"

static void apply(Graph *graph, Node *feed)
{
    const FeedParams *params = feed->params;
    const Value *x = feed->out[OP_OUTPUT];
    if (!params->is_sparse || x->shape.rank != 1)
        return;
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if (node->op == &op_matmul && node->in[MATMUL_X] == x)
            node_rewrite(
                graph, node, &op_sparse_matmul, params,
                VALUES([MATMUL_KERNEL] = node->in[MATMUL_KERNEL], [MATMUL_BIAS] =
                                                                      node->in[MATMUL_BIAS]));
        else if (node->op == &op_matmul_backward_weights && node->in[MATMUL_DW_X] == x)
            node_rewrite(graph, node, &op_sparse_matmul_backward_weights, params,
                         VALUES([MATMUL_DW_DY] = node->in[MATMUL_DW_DY]));
    }
}

const Fusion fuse_sparse_feed = {.name = "sparse_feed", .op = &op_feed, .apply = apply};
