/* The backward pass needs a batch norm's input, and often its output too. The output costs less to
 * compute again, a tile at a time, than to store and fetch, and then takes no memory. */
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

static Value *emit_again(Graph *graph, const Node *norm, const Node *reader)
{
    graph_insert_before(graph, reader);
    graph->layer = norm->layer;
    CenteredValue x = {norm->in[AFFINE_X], norm->in[AFFINE_CENTER]};
    Value *y = emit_affine(graph, BY_SAMPLES, x, norm->in[AFFINE_SCALE], norm->in[AFFINE_SHIFT]);
    y->producer->relu = norm->relu;
    y->producer->late = true;
    return y;
}

/* An output with a residual in it would need that to be kept instead. */
static void apply(Graph *graph, Node *norm)
{
    const Value *y = norm->out[OP_OUTPUT];
    if (norm->split != BY_SAMPLES || norm->in[AFFINE_EXTRA] || y->kept)
        return;
    Value *again = NULL;
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *reader = graph->nodes[n];
        if (reader->phase != PHASE_BACKWARD || !node_reads(reader, y))
            continue;
        again = again ? again : emit_again(graph, norm, reader);
        for (size_t i = 0; i < reader->in_count; i++)
            if (reader->in[i] == y)
                reader->in[i] = again;
    }
}

const Fusion fuse_bn_recompute = {.name = "bn_recompute", .op = &op_batch_norm, .apply = apply};
