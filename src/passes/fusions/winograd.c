/* Has a convolution, or either of its gradients, use Winograd's method where that is faster. */
#include "ops/conv/winograd.h"

#include "ops/conv/conv.h"
#include "passes/fusion.h"

/* The products rely on the vector kernels, whose weights are packed. A kernel that is cut into
 * groups never is. */
static bool suits(const Graph *graph, const Node *node, const Value *kernel)
{
    return kernel->layout.packed && winograd_suits(graph, node);
}

static void apply_forward(Graph *graph, Node *node)
{
    if (suits(graph, node, node->in[CONV_KERNEL]))
        winograd_rewrite_forward(graph, node);
}

static void apply_backward_data(Graph *graph, Node *node)
{
    if (suits(graph, node, node->in[CONV_KERNEL]))
        winograd_rewrite_backward_data(graph, node);
}

static void apply_backward_weights(Graph *graph, Node *node)
{
    if (suits(graph, node, node->out[OP_OUTPUT]))
        winograd_rewrite_backward_weights(graph, node);
}

const Fusion fuse_winograd_forward = {
    .name = "winograd_forward", .op = &op_conv_forward, .apply = apply_forward};
const Fusion fuse_winograd_backward_data = {
    .name = "winograd_backward_data", .op = &op_conv_backward_data, .apply = apply_backward_data};
const Fusion fuse_winograd_backward_weights = {.name = "winograd_backward_weights",
                                               .op = &op_conv_backward_weights,
                                               .apply = apply_backward_weights};
