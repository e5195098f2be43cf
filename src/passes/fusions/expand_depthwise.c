/* A MobileNet's block widens an image with a 1x1 convolution, and filters it depthwise. The wide
 * image is by far its largest value. Here only a band of a few of its channels exists at a time, so
 * it never leaves the cache, and no barrier is needed between the two. */
#include "graph/block.h"
#include "ops/conv/conv.h"
#include "ops/conv/depthwise.h"
#include "ops/dense/matmul.h"
#include "passes/fusion.h"

enum { SLICE = 2 * PANEL }; /* channels */

enum { IN_EXPAND_KERNEL = PRODUCT_BIAS + 1, IN_EXPAND_BIAS };

typedef struct ExpandDepthwise {
    ConvShape shape; /* of the depthwise convolution */
    Rectifier expand_relu;
    size_t band_rows; /* of the grid */
} ExpandDepthwise;

static const float *columns_of(const Task *task, size_t input, Span columns)
{
    const float *data = task_in(task, input).data;
    return data ? data + columns.first : NULL;
}

static void run_slice(const Task *task, size_t sample, Span rows, Span channels)
{
    const ExpandDepthwise *params = task->node->params;
    const ConvShape *shape = &params->shape;
    const size_t narrow = task->node->in[OP_INPUT]->layout.columns;
    ImageBand band = {.data = task->scratch, .rows = depthwise_reach(shape, rows), .depth = SLICE};
    const float *image = matrix_row(task_flat_in(task, OP_INPUT), sample);
    Gemm gemm = {.rows = band.rows.count * shape->across.in,
                 .depth = narrow,
                 .a = image + band.rows.first * shape->across.in * narrow,
                 .a_rows = {.stride = narrow},
                 .a_depth = {.stride = 1},
                 .c = task->scratch,
                 .c_rows = {.stride = SLICE},
                 .c_panel = PANEL,
                 .bias = columns_of(task, IN_EXPAND_BIAS, channels),
                 .relu = params->expand_relu};
    gemm_read_weights(&gemm, task->node->in[IN_EXPAND_KERNEL], channels);
    task->kernels->gemm(&gemm);

    Depthwise filter = {.channels = channels.count,
                        .y = matrix_row(task_flat_out(task, OP_OUTPUT), sample) + channels.first,
                        .w = columns_of(task, PRODUCT_KERNEL, channels),
                        .bias = columns_of(task, PRODUCT_BIAS, channels),
                        .relu = task->node->relu};
    depthwise_from_band(task->kernels, shape, filter, band, rows);
}

static void expand_depthwise(const Task *task)
{
    const ExpandDepthwise *params = task->node->params;
    const size_t height = params->shape.down.out;
    Block own = task_block(task, task->samples.count * height, 1, params->shape.filters);
    Span rows;
    for (size_t row = own.rows.first; row < span_end(own.rows); row += rows.count) {
        rows = rows_within_sample(own.rows, row, height);
        rows.count = size_min(rows.count, params->band_rows);
        for (size_t c = own.columns.first; c < span_end(own.columns); c += SLICE)
            run_slice(task, row / height, rows,
                      (Span){c, size_min(SLICE, span_end(own.columns) - c)});
    }
}

static const Op op_expand_depthwise = {
    .name = "expand_depthwise",
    .run = expand_depthwise,
    .inputs = {[OP_INPUT] = REQUIRED(WHOLE),
               [PRODUCT_KERNEL] = REQUIRED(WHOLE),
               [PRODUCT_BIAS] = OPTIONAL(WHOLE),
               [IN_EXPAND_KERNEL] = REQUIRED(WHOLE),
               [IN_EXPAND_BIAS] = OPTIONAL(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
    .takes_relu = true,
};

static bool is_pointwise(WindowAxis axis)
{
    return axis.size == 1 && axis.stride == 1 && axis.out == axis.in;
}

static bool expands(const Node *conv)
{
    if (conv->op != &op_conv_forward || !conv->in[CONV_KERNEL]->layout.packed)
        return false;
    const ConvShape *shape = &((const Patches *)conv->params)->shape;
    return is_pointwise(shape->down) && is_pointwise(shape->across);
}

static void apply(Graph *graph, Node *depthwise)
{
    const ConvShape *shape = depthwise->params;
    const Value *wide = depthwise->in[OP_INPUT];
    const Node *conv = wide->producer;
    if (!expands(conv) || graph_readers(graph, wide) != 1 || shape->filters != shape->channels)
        return;

    /* A band takes half of the cache. The rows that two bands share are computed twice. */
    const size_t row_floats = shape->across.in * SLICE, window = shape->down.size;
    size_t image_rows = size_max(graph->cache_bytes / 2 / sizeof(float) / row_floats, 4 * window);
    ExpandDepthwise params = {.shape = *shape,
                              .expand_relu = conv->relu,
                              .band_rows = (image_rows - window) / shape->down.stride + 1};
    node_rewrite(graph, depthwise, &op_expand_depthwise,
                 pool_copy(graph->pool, &params, sizeof params),
                 VALUES(conv->in[CONV_X], depthwise->in[PRODUCT_KERNEL],
                        depthwise->in[PRODUCT_BIAS], conv->in[CONV_KERNEL], conv->in[CONV_BIAS]));
    depthwise->scratch = size_min(image_rows, shape->down.in) * row_floats;
    depthwise->flops += conv->flops;
}

const Fusion fuse_expand_depthwise = {
    .name = "expand_depthwise", .op = &op_depthwise_forward, .apply = apply};
