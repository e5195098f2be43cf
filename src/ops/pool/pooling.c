#include "ops/pool/pooling.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

static Node *pooling_node(Graph *graph, const Op *op, Pooling pooling, Value *x)
{
    const Pooling *params = pool_copy(graph->pool, &pooling, sizeof pooling);
    Node *node = graph_node(graph, op, BY_SAMPLES, params, VALUES(x));
    node_batch_output(graph, node, pooled_shape(pooling, x->shape.rank));
    return node;
}

static void max_pool(const Task *task)
{
    const Value *winners = task->node->out[MAX_POOL_WINNERS];
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, MAX_POOL_Y);
    for (size_t i = 0; i < x.rows; i++)
        task->kernels->max_pool(task->node->params, matrix_row(y, i),
                                winners ? task_indices(task, winners, i) : NULL, matrix_row(x, i));
}

static void max_unpool(const Task *task)
{
    const Value *winners = task->node->in[MAX_UNPOOL_WINNERS];
    Matrix dy = task_flat_in(task, MAX_UNPOOL_DY), dx = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < dx.rows; i++)
        task->kernels->max_unpool(task->node->params, matrix_row(dx, i),
                                  task_indices(task, winners, i), matrix_row(dy, i));
}

const Op op_max_unpool = {
    .name = "max_pool_gradient",
    .run = max_unpool,
    .inputs = {[MAX_UNPOOL_DY] = REQUIRED(SAMPLES),
               [MAX_UNPOOL_WINNERS] = {.partition = PARTITION_SAMPLES, .dtype = DTYPE_U32}},
    .outputs = {REQUIRED(SAMPLES)},
};

static void max_pool_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_max_unpool,
                        VALUES(node_dy(node), node->out[MAX_POOL_WINNERS]));
}

const Op op_max_pool = {
    .name = "max_pool",
    .run = max_pool,
    .backward = max_pool_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {[MAX_POOL_Y] = REQUIRED(SAMPLES),
                [MAX_POOL_WINNERS] = {.partition = PARTITION_SAMPLES,
                                      .dtype = DTYPE_U32,
                                      .optional = true}},
};

Value *emit_max_pool(Graph *graph, Pooling pooling, Value *x)
{
    Node *node = pooling_node(graph, &op_max_pool, pooling, x);
    Value *y = node->out[MAX_POOL_Y];
    if (x->wants_gradient)
        node_batch_output(graph, node, y->shape);
    return y;
}

/* The part of an image that one window covers. */
typedef struct PoolRegion {
    size_t first;         /* where its top left pixel begins */
    size_t height, width; /* in pixels */
    size_t stride;        /* from one of its rows to the next */
    float share;          /* of each pixel in its mean */
} PoolRegion;

static PoolRegion region_at(const Pooling *pooling, size_t place)
{
    size_t row = place / pooling->across.out, column = place % pooling->across.out;
    size_t top = window_first(pooling->down, row), left = window_first(pooling->across, column);
    PoolRegion region = {.first = (top * pooling->across.in + left) * pooling->channels,
                         .height = window_end(pooling->down, row) - top,
                         .width = window_end(pooling->across, column) - left,
                         .stride = pooling->across.in * pooling->channels};
    region.share = 1 / (float)(region.height * region.width);
    return region;
}

/* A window's columns are summed first, into the scratch memory, so that no float sum is long. */
static void average_pool(const Task *task)
{
    const Pooling *pooling = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    const CenteredMatrix none = {0};
    size_t channels = pooling->channels;
    for (size_t i = 0; i < y.rows; i++) {
        for (size_t place = 0; place < pooling->down.out * pooling->across.out; place++) {
            PoolRegion region = region_at(pooling, place);
            CenteredMatrix rows = {.block = {.data = matrix_row(x, i) + region.first,
                                             .rows = region.height,
                                             .columns = region.width * channels,
                                             .stride = region.stride}};
            task->kernels->column_sums(task->scratch, rows, none, 1, false);
            CenteredMatrix pixels = {.block = matrix_dense(task->scratch, region.width, channels)};
            float *mean = matrix_row(y, i) + place * channels;
            task->kernels->column_sums(mean, pixels, none, region.share, false);
        }
    }
}

/* Each pixel gets its share of the gradient of every window that covers it. */
static void average_unpool(const Task *task)
{
    const Pooling *pooling = task->node->params;
    Matrix dy = task_flat_in(task, OP_INPUT), dx = task_flat_out(task, OP_OUTPUT);
    size_t channels = pooling->channels;
    for (size_t i = 0; i < dx.rows; i++) {
        memset(matrix_row(dx, i), 0, dx.columns * sizeof *dx.data);
        for (size_t place = 0; place < pooling->down.out * pooling->across.out; place++) {
            PoolRegion region = region_at(pooling, place);
            ScaledRow share = {.offset = (uint32_t)(place * channels), .factor = region.share};
            for (size_t row = 0; row < region.height; row++) {
                float *pixels = matrix_row(dx, i) + region.first + row * region.stride;
                task->kernels->add_scaled_rows(matrix_dense(pixels, region.width, channels),
                                               matrix_row(dy, i), 0, &share, 1);
            }
        }
    }
}

static const Op op_average_unpool = {
    .name = "average_pool_gradient",
    .run = average_unpool,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void average_pool_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_average_unpool, VALUES(node_dy(node)));
}

static const Op op_average_pool = {
    .name = "average_pool",
    .run = average_pool,
    .backward = average_pool_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_average_pool(Graph *graph, Pooling pooling, Value *x)
{
    Node *node = pooling_node(graph, &op_average_pool, pooling, x);
    node->scratch = size_min(pooling.across.size, pooling.across.in) * pooling.channels;
    return node->out[OP_OUTPUT];
}
