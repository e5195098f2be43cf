/* The backward pass needs a batch norm's input, and often its output too. The output costs less to
 * compute again, a tile at a time, than to store and fetch, and then takes no memory.
 *
 * An output with a residual in it needs that residual, which is in turn computed again. That costs
 * a pass for each link of the chain, so it is done only as far as the cost model allows. */
#include "graph/cost.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

/* A Dense layer's output is too small to matter. */
static bool is_candidate(const Value *y)
{
    return y->producer->op == &op_batch_norm && y->shape.rank > 1 && !y->kept;
}

/* How many residuals lie between `y` and a value that needs none. Where the chain would be too
 * long, an output is stored, and the count begins anew. */
static size_t residual_links(const Value *y, size_t most)
{
    size_t links = 0;
    for (; is_candidate(y) && y->producer->in[AFFINE_EXTRA]; y = y->producer->in[AFFINE_EXTRA])
        links++;
    return links % (most + 1);
}

static bool is_recomputed(const Graph *graph, const Value *y)
{
    if (!is_candidate(y))
        return false;
    return !y->producer->in[AFFINE_EXTRA] || residual_links(y, cost_recomputed_links(graph)) > 0;
}

static Value *emit_again(Graph *graph, const Node *norm)
{
    Value *residual = norm->in[AFFINE_EXTRA];
    if (residual && is_recomputed(graph, residual))
        residual = emit_again(graph, residual->producer);
    graph->layer = norm->layer;
    Node *node = graph_node(graph, &op_affine, BY_SAMPLES, NULL,
                            VALUES(norm->in[AFFINE_X], norm->in[AFFINE_CENTER],
                                   norm->in[AFFINE_SCALE], norm->in[AFFINE_SHIFT], residual));
    node->relu = norm->relu;
    node->late = true;
    return node_batch_output(graph, node, norm->in[AFFINE_X]->shape);
}

static void apply(Graph *graph, Node *norm)
{
    const Value *y = norm->out[OP_OUTPUT];
    if (!is_recomputed(graph, y))
        return;
    Value *again = NULL;
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *reader = graph->nodes[n];
        if (reader->phase != PHASE_BACKWARD || !node_reads(reader, y))
            continue;
        if (!again) {
            graph_insert_before(graph, reader);
            again = emit_again(graph, norm);
        }
        for (size_t i = 0; i < reader->in_count; i++)
            if (reader->in[i] == y)
                reader->in[i] = again;
    }
}

const Fusion fuse_bn_recompute = {.name = "bn_recompute", .op = &op_batch_norm, .apply = apply};
