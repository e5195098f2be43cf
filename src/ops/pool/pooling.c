#include "ops/pool/pooling.h"

#include "graph/autodiff.h"
#include "graph/block.h"
#include "graph/cost.h"

/* Some rows of one sample's result. Winners are counted from the first row that they read. */
static void max_pool_rows(const Task *task, size_t sample, Span rows)
{
    Pooling part = *(const Pooling *)task->node->params;
    const size_t top = window_first(part.down, rows.first);
    part.down.before = size_sub(part.down.before, rows.first * part.down.stride);
    part.down.in -= top;
    part.down.out = rows.count;

    const Value *winners = task->node->out[MAX_POOL_WINNERS];
    const float *x = matrix_row(task_flat_in(task, OP_INPUT), sample);
    float *y = matrix_row(task_flat_out(task, MAX_POOL_Y), sample);
    task->kernels->max_pool(&part, y + rows.first * part.across.out * part.channels,
                            winners ? task_indices(task, winners, sample) : NULL,
                            x + top * part.across.in * part.channels);
}

static void max_pool(const Task *task)
{
    const size_t height = ((const Pooling *)task->node->params)->down.out;
    Block block = task_block(task, task->samples.count * height, 1, 1);
    Span own = block.columns.count ? block.rows : (Span){0}, rows;
    for (size_t row = own.first; row < span_end(own); row += rows.count) {
        rows = rows_within_sample(own, row, height);
        max_pool_rows(task, row / height, rows);
    }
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
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {[MAX_POOL_Y] = REQUIRED(WHOLE),
                [MAX_POOL_WINNERS] = {.partition = PARTITION_SAMPLES,
                                      .dtype = DTYPE_U32,
                                      .optional = true}},
};

Value *emit_max_pool(Graph *graph, Pooling pooling, Value *x)
{
    const Pooling *params = pool_copy(graph->pool, &pooling, sizeof pooling);
    bool has_winners = x->wants_gradient; /* which need whole images */
    Split split = has_winners ? BY_SAMPLES : cost_image_split(graph);
    Node *node = graph_node(graph, &op_max_pool, split, params, VALUES(x));
    node->product = (Product){graph->batch_size * pooling.down.out, 1, 1};
    Value *y = node_batch_output(graph, node, pooled_shape(pooling, x->shape.rank));
    if (has_winners)
        node_batch_output(graph, node, y->shape);
    return y;
}

/* Average pooling and upsampling use the same two kernels, the other way round. */
typedef struct SumPooling {
    Pooling pooling;
    bool mean;
} SumPooling;

static void sum_pool(const Task *task)
{
    const SumPooling *params = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        task->kernels->sum_pool(&params->pooling, matrix_row(y, i), matrix_row(x, i), params->mean);
}

static void sum_unpool(const Task *task)
{
    const SumPooling *params = task->node->params;
    Matrix y = task_flat_in(task, OP_INPUT), x = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        task->kernels->sum_unpool(&params->pooling, matrix_row(x, i), matrix_row(y, i),
                                  params->mean);
}

static const Op op_average_unpool = {
    .name = "average_pool_gradient",
    .run = sum_unpool,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void average_pool_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_average_unpool, VALUES(node_dy(node)));
}

static const Op op_average_pool = {
    .name = "average_pool",
    .run = sum_pool,
    .backward = average_pool_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static const Op op_upsample_gradient = {
    .name = "upsample_gradient",
    .run = sum_pool,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void upsample_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_upsample_gradient, VALUES(node_dy(node)));
}

static const Op op_upsample = {
    .name = "upsample",
    .run = sum_unpool,
    .backward = upsample_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static Value *emit_sum(Graph *graph, const Op *op, SumPooling params, Value *x, Shape shape)
{
    const SumPooling *kept = pool_copy(graph->pool, &params, sizeof params);
    return node_batch_output(graph, graph_node(graph, op, BY_SAMPLES, kept, VALUES(x)), shape);
}

Value *emit_average_pool(Graph *graph, Pooling pooling, Value *x)
{
    SumPooling params = {.pooling = pooling, .mean = true};
    return emit_sum(graph, &op_average_pool, params, x, pooled_shape(pooling, x->shape.rank));
}

/* Windows that cut `large` pixels into `small` equal parts. */
static WindowAxis equal_parts(size_t large, size_t small)
{
    return (WindowAxis){.in = large, .out = small, .size = large / small, .stride = large / small};
}

Value *emit_upsample(Graph *graph, Value *x, Shape shape)
{
    Shape large = shape_as_image(shape), small = shape_as_image(x->shape);
    SumPooling params = {.pooling = {.down = equal_parts(large.dims[0], small.dims[0]),
                                     .across = equal_parts(large.dims[1], small.dims[1]),
                                     .channels = small.dims[2]}};
    return emit_sum(graph, &op_upsample, params, x, shape);
}
