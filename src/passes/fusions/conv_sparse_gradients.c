/* The gradients of a convolution that is followed by max pooling. Three quarters of the grid's
 * gradient is zero, and ReLU and dropout zero most of the rest; so these ops list what is left, and
 * add up rows of the image or of the kernel for those entries alone. */
#include "ops/conv/conv.h"
#include "ops/dense/transpose.h"
#include "ops/pool/pooling.h"

/* Runs shorter than this leave the vectors too empty for the sparse ops to win. */
enum { SHORTEST_RUN = 2 * PANEL };

/* The ops below have (dy, winners) as their last two inputs, and keep their lists in the scratch
 * memory after any padded image. */
typedef struct Winners {
    const float *dy;
    const uint32_t *place;
    size_t count; /* of each filter */
} Winners;

static Winners winners_of(const Task *task, size_t sample)
{
    return (Winners){matrix_row(task_flat_in(task, 1), sample),
                     (const uint32_t *)matrix_row(task_flat_in(task, 2), sample),
                     task->node->in[1]->layout.rows};
}

static void *lists_of(const Task *task)
{
    const Patches *p = task->node->params;
    return task->scratch + round_up(convolution_padded_size(p->shape), 2);
}

/* (image, dy, winners) -> the gradient of the flipped kernel. Each filter's row is the sum of the
 * patches where it won. */
static void sparse_outer(const Task *task)
{
    const Patches *p = task->node->params;
    const Value *out = task->node->out[0];
    size_t filters = p->shape.filters, run_step = p->runs > 1 ? p->tap[p->run] : 0;
    float *flipped = value_copy(out, task->shard);
    ScaledRow *list = lists_of(task);
    if (!task->accumulate)
        memset(flipped, 0, out->layout.size * sizeof *flipped);
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        const float *image = padded_image(task, sample);
        Winners winners = winners_of(task, sample);
        for (size_t filter = 0; filter < filters; filter++) {
            size_t count = 0;
            for (size_t i = filter; i < winners.count * filters; i += filters) {
                list[count] = (ScaledRow){p->place[winners.place[i]], winners.dy[i]};
                count += winners.dy[i] != 0;
            }
            Matrix rows = {flipped + filter * p->run, p->runs, p->run, filters * p->run};
            if (count)
                task->kernels->add_scaled_rows(rows, image, run_step, list, count);
        }
    }
}

/* (flipped kernel, dy, winners) -> the image's gradient. Each place's patch gets the sum of the
 * rows of the filters that won there. */
static void sparse_scatter(const Task *task)
{
    const Patches *p = task->node->params;
    size_t filters = p->shape.filters, run_step = p->runs > 1 ? p->tap[p->run] : 0;
    const float *flipped = task->node->in[0]->data;
    ScaledRow *lists = lists_of(task);
    uint32_t *counts = (uint32_t *)(lists + p->places * filters);
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        Winners winners = winners_of(task, sample);
        memset(counts, 0, p->places * sizeof *counts);
        for (size_t filter = 0; filter < filters; filter++) {
            for (size_t i = filter; i < winners.count * filters; i += filters) {
                size_t place = winners.place[i];
                lists[place * filters + counts[place]] =
                    (ScaledRow){(uint32_t)(filter * p->run), winners.dy[i]};
                counts[place] += winners.dy[i] != 0;
            }
        }
        float *sum = image_sum_begin(task, sample);
        for (size_t place = 0; place < p->places; place++)
            if (counts[place])
                task->kernels->add_scaled_rows(
                    (Matrix){sum + p->place[place], p->runs, p->run, run_step}, flipped,
                    filters * p->run, lists + place * filters, counts[place]);
        image_sum_end(task, sample);
    }
}

static const Op op_sparse_outer = {.name = "sparse_kernel_gradient", .run = sparse_outer};
static const Op op_sparse_scatter = {.name = "sparse_input_gradient", .run = sparse_scatter};

/* Whether the sparse ops can stand in for a node with these patches, and are worth it. No filter
 * may win twice in one place, and a patch's runs must be evenly spaced. */
static bool suits(const Patches *p, const Pooling *pooling)
{
    return p->run >= SHORTEST_RUN && p->shape.dilation[1] == 1 &&
           pooling->down.size <= pooling->down.stride &&
           pooling->across.size <= pooling->across.stride &&
           pooling->down.stride * pooling->across.stride >= 4;
}

static size_t list_scratch(const Patches *p)
{
    return convolution_padded_size(p->shape) + 1 + p->places * (2 * p->shape.filters + 1);
}

/* The node that leaves the whole batch's sum of what `outer` makes: itself, or one further on. */
static Node *total_of(const Graph *graph, const Node *outer)
{
    const Weight *kernel = layer_weight(outer->layer, "kernel");
    return graph->weights[kernel->index]->gradient->producer;
}

static void make_outer_sparse(Graph *graph, const Node *outer, const Node *unpool)
{
    const Patches *p = outer->params;
    Node *total = total_of(graph, outer);
    if (!total->out[0]->layout.packed)
        return;
    graph->cursor = outer;
    Node *sparse = graph_node(graph, &op_sparse_outer, BY_SAMPLES, p,
                              VALUES(outer->in[0], unpool->in[0], unpool->in[1]));
    sparse->scratch = list_scratch(p);
    Shape shape = SHAPE(p->runs, p->shape.filters, p->run);
    Value *flipped = node_batch_sum(graph, sparse, shape, layout_plain(shape));
    node_rewrite(graph, total, &op_unflip, NULL, VALUES(flipped));
    total->split = BY_FEATURES;
    total->flops = 0;
}

static void make_scatter_sparse(Graph *graph, Node *scatter, const Node *unpool)
{
    const Patches *p = scatter->params;
    Value *kernel = scatter->in[3];
    if (!kernel->layout.packed)
        return;
    graph->cursor = scatter;
    node_rewrite(
        graph, scatter, &op_sparse_scatter, p,
        VALUES(emit_flipped_kernel(graph, kernel, p->runs, false), unpool->in[0], unpool->in[1]));
    scatter->scratch = list_scratch(p);
    scatter->flops = 0;
}

static void sparse_gradients(Graph *graph, Node *unpool)
{
    const Value *grid = unpool->out[0];
    for (size_t n = graph->node_count; n-- > 0;) {
        Node *node = graph->nodes[n];
        bool outer = node->op == &op_outer && node->in[1] == grid;
        bool scatter = node->op == &op_scatter && node->in[0] == grid;
        if ((!outer && !scatter) || !suits(node->params, unpool->params))
            continue;
        graph->layer = node->layer;
        if (outer)
            make_outer_sparse(graph, node, unpool);
        else
            make_scatter_sparse(graph, node, unpool);
    }
}

const Fusion fuse_sparse_gradients = {&op_max_unpool, sparse_gradients};
