/* Moves a ReLU into the gemm or the batch norm before it, which applies it while the result is in
 * registers. */
#include "ops/elementwise/activation.h"
#include "passes/fusion.h"

static void apply(Graph *graph, Node *relu)
{
    Value *x = relu->in[OP_INPUT], *y = relu->out[OP_OUTPUT];
    Node *source = x->producer;
    if (!source->op->takes_relu || source->relu || graph_readers(graph, x) != 1)
        return;
    source->relu = relu->op == &op_relu6 ? RELU6 : RELU;
    node_replace_output(source, y);
}

const Fusion fuse_relu_epilogue = {.name = "relu_epilogue", .op = &op_relu, .apply = apply};
const Fusion fuse_relu6_epilogue = {.name = "relu6_epilogue", .op = &op_relu6, .apply = apply};
/* Once more, for the products that have since taken in a residual. */
const Fusion fuse_relu_after_addend = {.name = "relu_after_addend", .op = &op_relu, .apply = apply};
