/* Converts, rescales and flattens samples in one pass. The last of the reshapes that follow a feed,
 * with at most one rescaling among them, becomes the feed. It is split as its reader is, so each
 * shard fetches the very part that it goes on to use. */
#include "ops/feed.h"
#include "ops/shape/reshape.h"
#include "passes/fusion.h"

static bool is_read_by_features(const Graph *graph, const Value *x)
{
    const Node *reader = graph_find_reader(graph, x, NULL, OP_INPUT);
    return x->shape.rank == 1 && reader && reader->split == BY_FEATURES &&
           op_input(reader->op, OP_INPUT)->partition != PARTITION_WHOLE;
}

/* The only node that reads what `node` puts out, if that is its OP_INPUT. */
static Node *only_reader(const Graph *graph, const Node *node)
{
    const Value *y = node->out[OP_OUTPUT];
    return graph_readers(graph, y) == 1 ? graph_find_reader(graph, y, NULL, OP_INPUT) : NULL;
}

static void apply(Graph *graph, Node *feed)
{
    FeedParams *params = pool_copy(graph->pool, feed->params, sizeof *params);
    Node *last = feed;
    for (Node *next = only_reader(graph, last); next; next = only_reader(graph, last)) {
        if (next->op == &op_rescale && !params->rescale)
            params->rescale = next->params;
        else if (!op_is_reshape(next->op))
            break;
        last = next;
    }
    node_rewrite(graph, last, params->rescale ? &op_feed_rescale : &op_feed, params, NO_VALUES);
    last->split = is_read_by_features(graph, last->out[OP_OUTPUT]) ? BY_FEATURES : BY_SAMPLES;
}

const Fusion fuse_feed_rescale = {.name = "feed_rescale", .op = &op_feed, .apply = apply};
