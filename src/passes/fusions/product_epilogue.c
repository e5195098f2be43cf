/* Moves a residual's addition, or a ReLU's gradient, into the product before it. The product
 * applies them while its result is in registers, which saves a pass and often a barrier. */
#include "graph/autodiff.h"
#include "ops/elementwise/activation.h"
#include "passes/fusion.h"

/* The product that makes `value`, if nothing else needs it and it has not been rectified. */
static Node *open_product(const Graph *graph, const Value *value)
{
    Node *product = value->producer;
    bool open = product->op->has_epilogue && !product->relu && !product->in[PRODUCT_GATE];
    return open && graph_readers(graph, value) == 1 ? product : NULL;
}

static void give_input(Node *product, size_t index, Value *value)
{
    product->in[index] = value;
    product->in_count = size_max(product->in_count, index + 1);
}

/* Only the later of the two terms can take the other. */
static void take_addend(Graph *graph, Node *add)
{
    Value *earlier = add->in[BINARY_A], *later = add->in[BINARY_B];
    if (node_precedes(graph, later->producer, earlier->producer)) {
        earlier = add->in[BINARY_B];
        later = add->in[BINARY_A];
    }
    Node *product = open_product(graph, later);
    if (!product || product->in[PRODUCT_ADDEND] || product->phase != add->phase)
        return;
    if (!shape_equal(earlier->shape, later->shape))
        return;
    give_input(product, PRODUCT_ADDEND, earlier);
    node_replace_output(product, add->out[OP_OUTPUT]);
}

static void take_gate(Graph *graph, Node *gradient)
{
    Node *product = open_product(graph, gradient->in[BACKWARD_DY]);
    if (!product)
        return;
    give_input(product, PRODUCT_GATE, gradient->in[BACKWARD_SAVED]);
    node_replace_output(product, gradient->out[OP_OUTPUT]);
}

const Fusion fuse_addend_epilogue = {
    .name = "addend_epilogue", .op = &op_add, .apply = take_addend};
const Fusion fuse_gate_epilogue = {
    .name = "gate_epilogue", .op = &op_relu_gradient, .apply = take_gate};
