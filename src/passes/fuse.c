#include "passes/fuse.h"

/* clang-format off */
#define FUSIONS(X) \
    X(fuse_feed_rescale) \
    X(fuse_sparse_feed) \
    X(fuse_bn_fold) \
    X(fuse_bn_residual) \
    X(fuse_relu_epilogue) \
    X(fuse_relu6_epilogue) \
    X(fuse_pad_conv) \
    X(fuse_conv_crop) \
    X(fuse_pad_max_pool) \
    X(fuse_before_unpool) \
    X(fuse_conv_pooled_region) \
    X(fuse_conv_sparse_gradients) \
    X(fuse_conv_global_max) \
    X(fuse_winograd_forward) \
    X(fuse_winograd_backward_data) \
    X(fuse_winograd_backward_weights) \
    X(fuse_bn_dense_gradient) \
    X(fuse_matmul_partial_gradients) \
    X(fuse_embedding_mean) \
    X(fuse_masked_embedding_mean) \
    X(fuse_embedding_update) \
    X(fuse_matmul_update) \
    X(fuse_bn_sparse_input) \
    X(fuse_packed_backward_weights) \
    X(fuse_packed_backward_data) \
    X(fuse_bn_bias_gradient) \
    X(fuse_bn_statistics) \
    X(fuse_bn_gradient_sums) \
    X(fuse_expand_depthwise) \
    X(fuse_addend_epilogue) \
    X(fuse_relu_after_addend) \
    X(fuse_gate_epilogue) \
    X(fuse_bn_recompute)

#define DECLARE(name) extern const Fusion name;
#define ADDRESS_OF(name) &(name),

FUSIONS(DECLARE)

const Fusion *const fusions[] = {FUSIONS(ADDRESS_OF) NULL};
/* clang-format on */

void graph_fuse(Graph *graph, const Fusion *fusion)
{
    size_t count = graph->node_count;
    Node **nodes = graph_list_nodes(graph);
    for (size_t n = 0; n < count; n++) {
        if (nodes[n]->op != fusion->op)
            continue;
        graph_insert_before(graph, nodes[n]);
        fusion->apply(graph, nodes[n]);
    }
    graph->cursor = NULL;
    graph_prune(graph);
}
