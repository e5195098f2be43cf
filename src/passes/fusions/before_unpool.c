/* The gradient of max pooling spreads dy over an image four times the size, mostly zeros. What can
 * be done before that is done on the small one: a ReLU's gradient, and the sum for a bias's. */
#include "ops/elementwise/activation.h"
#include "ops/norm/columns.h"
#include "ops/pool/pooling.h"
#include "passes/fusion.h"

/* The gradient of the ReLU that made the pooled image, if it alone reads what `unpool` puts out. */
static Node *find_relu_gradient(const Graph *graph, const Node *unpool, const Value *image)
{
    const Value *dx = unpool->out[OP_OUTPUT];
    if (!image->producer->relu || graph_readers(graph, dx) != 1)
        return NULL;
    Node *gradient = graph_find_reader(graph, dx, &op_relu_gradient, BACKWARD_DY);
    return gradient && gradient->in[BACKWARD_SAVED] == image ? gradient : NULL;
}

/* The ReLU lets a winner through exactly if the pooled value is positive. Returns the node that
 * unpools from then on. */
static Node *move_relu_gradient(Graph *graph, Node *unpool)
{
    Value *dy = unpool->in[MAX_UNPOOL_DY], *winners = unpool->in[MAX_UNPOOL_WINNERS];
    const Node *pooling = winners->producer;
    Node *late = find_relu_gradient(graph, unpool, pooling->in[OP_INPUT]);
    if (!late)
        return unpool;
    Node *early = graph_node(graph, &op_relu_gradient, BY_SAMPLES, late->params,
                             VALUES(dy, pooling->out[MAX_POOL_Y]));
    Value *masked = node_batch_output(graph, early, dy->shape);
    node_rewrite(graph, late, &op_max_unpool, unpool->params, VALUES(masked, winners));
    late->split = unpool->split;
    return late;
}

/* Unpooling moves each element within its channel, and so keeps the channels' sums. */
static void move_bias_gradient(const Graph *graph, const Node *unpool)
{
    Node *sum = graph_find_reader(graph, unpool->out[OP_OUTPUT], &op_column_sum, COLUMN_SUM_A);
    if (sum && !sum->in[COLUMN_SUM_A_CENTER] && !sum->in[COLUMN_SUM_B])
        sum->in[COLUMN_SUM_A] = unpool->in[MAX_UNPOOL_DY];
}

static void apply(Graph *graph, Node *unpool)
{
    unpool = move_relu_gradient(graph, unpool);
    move_bias_gradient(graph, unpool);
}

const Fusion fuse_before_unpool = {.name = "before_unpool", .op = &op_max_unpool, .apply = apply};
