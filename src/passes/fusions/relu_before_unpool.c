/* Max pooling keeps a quarter of a convolution's output, and its gradient is zero elsewhere. These
 * rewritings leave out the work on the rest. */
#include "ops/conv/conv.h"
#include "ops/norm/columns.h"
#include "ops/pool/pooling.h"

static void before_unpool(Graph *graph, Node *unpool)
{
    Value *dy = unpool->in[0], *winners = unpool->in[1], *dx = unpool->out[0];
    const Node *pool = winners->producer;

    /* Whatever reads the gradient of a fused ReLU's output, and that output, is the ReLU's
     * gradient. It lets a winner through exactly if the pooled value is positive. */
    const Value *x = pool->in[0];
    Node *relu = x->producer->relu ? graph_find_reader(graph, dx, NULL, 0) : NULL;
    if (relu && relu->in_count == 2 && relu->in[1] == x && x->gradient == dx &&
        graph_readers(graph, dx) == 1) {
        Node *early =
            graph_node(graph, relu->op, BY_SAMPLES, relu->params, VALUES(dy, pool->out[0]));
        dy = node_batch_output(graph, early, dy->shape);
        node_rewrite(graph, relu, &op_max_unpool, unpool->params, VALUES(dy, winners));
        dx = relu->out[0];
    }
    /* Unpooling moves each element within its channel, and so keeps the channels' sums. */
    Node *sum = graph_find_reader(graph, dx, &op_column_sum, 0);
    if (sum && !sum->in[1] && !sum->in[2])
        sum->in[0] = dy;
}

const Fusion fuse_before_unpool = {&op_max_unpool, before_unpool};

static void skip_unpooled_places(Graph *graph, Node *pool)
{
    const Pooling *pooling = pool->params;
    Node *convolution = pool->in[0]->producer;
    size_t rows = window_end(pooling->down, pooling->down.out - 1);
    size_t columns = window_end(pooling->across, pooling->across.out - 1);
    if (convolution->op != &op_gather || !convolution->in[1]->layout.packed ||
        graph_readers(graph, pool->in[0]) != 1 ||
        rows * columns == pooling->down.in * pooling->across.in)
        return;
    const Patches *all = convolution->params;
    Patches *some = pool_copy(graph->pool, all, sizeof *all);
    uint32_t *place = pool_alloc(graph->pool, rows * columns, sizeof *place);
    uint32_t *slot = pool_alloc(graph->pool, rows * columns, sizeof *slot);
    for (size_t i = 0; i < rows * columns; i++) {
        size_t whole = i / columns * pooling->across.in + i % columns;
        place[i] = all->place[whole];
        slot[i] = (uint32_t)(whole * all->shape.filters);
    }
    some->places = rows * columns;
    some->place = place;
    some->slot = slot;
    convolution->params = some;
    convolution->flops *= (double)some->places / (double)all->places;
}

const Fusion fuse_pooled_convolution = {&op_max_pool, skip_unpooled_places};
