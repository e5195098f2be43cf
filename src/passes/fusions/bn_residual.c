/* Moves a residual connection's addition into the batch norm before it, which saves a pass. */
#include "graph/autodiff.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

static bool can_take_addend(const Graph *graph, const Value *value)
{
    const Node *norm = value->producer;
    if (norm->op != &op_batch_norm && norm->op != &op_affine)
        return false;
    return !norm->in[AFFINE_EXTRA] && graph_readers(graph, value) == 1;
}

static void apply(Graph *graph, Node *add)
{
    size_t side = can_take_addend(graph, add->in[BINARY_A]) ? BINARY_A : BINARY_B;
    if (!can_take_addend(graph, add->in[side]))
        return;
    const Node *norm = add->in[side]->producer;
    Value *addend = add->in[side == BINARY_A ? BINARY_B : BINARY_A];
    if (!shape_equal(addend->shape, add->in[side]->shape))
        return;
    size_t count = size_max(norm->in_count, AFFINE_INPUT_COUNT);
    node_rewrite(graph, add, norm->op, norm->params, (Values){norm->in, count});
    add->in[AFFINE_EXTRA] = addend;
    add->split = norm->split;
    add->layer = norm->layer;
}

const Fusion fuse_bn_residual = {.name = "bn_residual", .op = &op_add, .apply = apply};
