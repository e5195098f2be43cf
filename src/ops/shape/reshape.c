#include "ops/shape/reshape.h"

#include "graph/task.h"

enum { PREFETCH_BYTES = 1024 };

typedef struct Line {
    float scale, offset;
} Line;

typedef struct Feed {
    size_t column;
    const Line *line; /* may be null */
} Feed;

static void feed(const Task *task)
{
    const Batch *batch = &task->step->batch;
    const Feed *what = task->node->params;
    Dtype dtype = batch->columns[what->column].dtype;
    Matrix out = task_flat_out(task, 0);
    Span own = task_columns(task, shape_size(task->node->out[0]->shape));
    size_t skip = own.first * dtype_size(dtype), bytes = own.count * dtype_size(dtype);
    for (size_t i = 0; i < out.rows; i++) {
        /* Shuffled samples lie anywhere in memory, so ask for them all before waiting for one. */
        const char *sample = batch_sample(batch, what->column, task->samples.first + i);
        for (size_t at = 0; at < size_min(bytes, PREFETCH_BYTES); at += CACHE_LINE)
            __builtin_prefetch(sample + skip + at);
    }
    for (size_t i = 0; i < out.rows; i++) {
        const uint8_t *sample = batch_sample(batch, what->column, task->samples.first + i);
        Matrix row = {matrix_row(out, i), 1, out.columns, 0};
        if (dtype == DTYPE_U8)
            task->kernels->u8_to_f32(row.data, sample + skip, row.columns);
        else
            memcpy(row.data, sample + skip, bytes);
        if (what->line)
            task->kernels->rescale(row, row, what->line->scale, what->line->offset);
    }
}

static const Op op_feed = {.name = "feed", .run = feed};
static const Op op_rescaling_feed = {.name = "feed+rescale", .run = feed};

Value *emit_feed(Graph *graph, size_t column, Shape shape)
{
    const Feed *what = pool_copy(graph->pool, &(Feed){column, NULL}, sizeof *what);
    return node_batch_output(graph, graph_node(graph, &op_feed, BY_SAMPLES, what, NO_VALUES),
                             shape);
}

static void reshape(const Task *task)
{
    Matrix x = task_flat_in(task, 0), out = task_flat_out(task, 0);
    for (size_t i = 0; i < out.rows; i++)
        memcpy(matrix_row(out, i), matrix_row(x, i), out.columns * sizeof *out.data);
}

static void derive_reshape(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0], emit_reshape(graph, dy, node->in[0]->shape));
}

static const Op op_reshape = {.name = "reshape", .run = reshape, .derive = derive_reshape};

Value *emit_reshape(Graph *graph, Value *x, Shape shape)
{
    if (shape_equal(x->shape, shape) && !x->logits)
        return x;
    return node_batch_output(graph, graph_node(graph, &op_reshape, BY_SAMPLES, NULL, VALUES(x)),
                             shape);
}

static void rescale(const Task *task)
{
    const Line *line = task->node->params;
    task->kernels->rescale(task_flat_out(task, 0), task_flat_in(task, 0), line->scale,
                           line->offset);
}

static void derive_rescale(Graph *graph, const Node *node, Value *dy)
{
    const Line *line = node->params;
    graph_add_gradient(graph, node->in[0], emit_rescale(graph, dy, line->scale, 0));
}

static const Op op_rescale = {.name = "rescale", .run = rescale, .derive = derive_rescale};

Value *emit_rescale(Graph *graph, Value *x, float scale, float offset)
{
    const Line *line = pool_copy(graph->pool, &(Line){scale, offset}, sizeof *line);
    return graph_elementwise(graph, &op_rescale, line, VALUES(x));
}

/* Whether the samples are flat, and the first node to read them takes its own columns only. */
static bool is_read_by_features(const Graph *graph, const Value *x)
{
    const Node *reader = graph_find_reader(graph, x, NULL, 0);
    return x->shape.rank == 1 && reader && reader->split == BY_FEATURES &&
           !(reader->op->whole_in & OPERAND(0));
}

/* The last of the reshapes, with at most one rescaling among them, that follow a feed becomes the
 * feed. Each shard then fetches the very part that it goes on to use. */
static void feed_in_one_pass(Graph *graph, Node *node)
{
    Feed *what = pool_copy(graph->pool, node->params, sizeof *what);
    while (graph_readers(graph, node->out[0]) == 1) {
        Node *next = graph_find_reader(graph, node->out[0], NULL, 0);
        if (next && next->op == &op_rescale && !what->line)
            what->line = next->params;
        else if (!next || next->op != &op_reshape)
            break;
        node = next;
    }
    node_rewrite(graph, node, what->line ? &op_rescaling_feed : &op_feed, what, NO_VALUES);
    node->split = is_read_by_features(graph, node->out[0]) ? BY_FEATURES : BY_SAMPLES;
}

const Fusion fuse_feed = {&op_feed, feed_in_one_pass};
