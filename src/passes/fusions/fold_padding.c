/* A convolution pads its image anyway, so zeros that were put around the image join its own. And a
 * transposed convolution drops the border of what it sums, so a crop widens that border. The two
 * rules cover a ZeroPadding's gradient as well, which is a crop. */
#include "ops/conv/conv.h"
#include "ops/conv/depthwise.h"
#include "ops/elementwise/activation.h"
#include "ops/pool/pooling.h"
#include "ops/shape/pad.h"
#include "passes/fusion.h"

/* Makes the same windows slide over the inner image, with the margins as padding. */
static void move_inside(const Inset *inset, WindowAxis *down, WindowAxis *across)
{
    Shape inner = shape_as_image(inset->inner);
    down->in = inner.dims[0];
    down->before += inset->top;
    across->in = inner.dims[1];
    across->before += inset->left;
}

static void convolve_inside(Graph *graph, Node *conv, const Inset *inset)
{
    ConvShape shape = ((const Patches *)conv->params)->shape;
    move_inside(inset, &shape.down, &shape.across);
    const Patches *patches = patches_new(graph, shape);
    conv->params = patches;
    conv->scratch = patches_scratch(patches);
}

static void slide_inside(Graph *graph, Node *depthwise, const Inset *inset)
{
    ConvShape *shape = pool_copy(graph->pool, depthwise->params, sizeof *shape);
    move_inside(inset, &shape->down, &shape->across);
    depthwise->params = shape;
}

static void fold_pad(Graph *graph, Node *pad)
{
    static const struct {
        const Op *op;
        size_t image;
        void (*move)(Graph *graph, Node *reader, const Inset *inset);
    } readers[] = {
        {&op_conv_forward, CONV_X, convolve_inside},
        {&op_conv_backward_weights, CONV_DW_IMAGE, convolve_inside},
        {&op_depthwise_forward, OP_INPUT, slide_inside},
        {&op_depthwise_backward_weights, OP_INPUT, slide_inside},
    };
    const Value *padded = pad->out[OP_OUTPUT];
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        Node *conv;
        while ((conv = graph_find_reader(graph, padded, readers[i].op, readers[i].image))) {
            conv->in[readers[i].image] = pad->in[OP_INPUT];
            readers[i].move(graph, conv, pad->params);
        }
    }
}

static void fold_crop(Graph *graph, Node *crop)
{
    Node *conv = crop->in[OP_INPUT]->producer;
    if (graph_readers(graph, crop->in[OP_INPUT]) != 1)
        return;
    if (conv->op == &op_conv_backward_data)
        convolve_inside(graph, conv, crop->params);
    else if (conv->op == &op_depthwise_backward_data)
        slide_inside(graph, conv, crop->params);
    else
        return;
    node_replace_output(conv, crop->out[OP_OUTPUT]);
}

static bool no_window_is_empty(WindowAxis axis)
{
    return axis.before < axis.size && (axis.out - 1) * axis.stride < axis.before + axis.in;
}

/* Max pooling ignores its own padding, where added zeros could win. Behind a ReLU that is the same:
 * a zero wins only against zeros, through which the ReLU lets no gradient. */
static void fold_pad_into_max_pool(Graph *graph, Node *pool)
{
    const Node *pad = pool->in[OP_INPUT]->producer;
    if (pad->op != &op_pad)
        return;
    const Node *source = pad->in[OP_INPUT]->producer;
    if (!source->relu && source->op != &op_relu)
        return;
    Pooling *pooling = pool_copy(graph->pool, pool->params, sizeof *pooling);
    move_inside(pad->params, &pooling->down, &pooling->across);
    if (!no_window_is_empty(pooling->down) || !no_window_is_empty(pooling->across))
        return;

    const Value *winners = pool->out[MAX_POOL_WINNERS];
    Node *unpool = winners ? graph_first_reader(graph, winners) : NULL;
    if (unpool) {
        const Value *dx = unpool->out[OP_OUTPUT];
        Node *crop = graph_find_reader(graph, dx, &op_crop, OP_INPUT);
        if (!crop || graph_readers(graph, dx) != 1)
            return;
        unpool->params = pooling;
        node_replace_output(unpool, crop->out[OP_OUTPUT]);
    }
    pool->params = pooling;
    pool->in[OP_INPUT] = pad->in[OP_INPUT];
}

const Fusion fuse_pad_conv = {.name = "pad_conv", .op = &op_pad, .apply = fold_pad};
const Fusion fuse_conv_crop = {.name = "conv_crop", .op = &op_crop, .apply = fold_crop};
const Fusion fuse_pad_max_pool = {
    .name = "pad_max_pool", .op = &op_max_pool, .apply = fold_pad_into_max_pool};
