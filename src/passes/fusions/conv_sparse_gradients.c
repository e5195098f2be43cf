/* The gradients of a convolution that is followed by max pooling. Three quarters of the grid's
 * gradient is zero, and ReLU and dropout zero most of the rest. So these ops list what is left, and
 * add up rows of the image or of the kernel for those entries alone. */
#include <assert.h>
#include <string.h>

#include "graph/batch_sum.h"
#include "graph/cost.h"
#include "ops/conv/conv.h"
#include "ops/dense/transpose.h"
#include "ops/elementwise/activation.h"
#include "ops/pool/global_pooling.h"
#include "ops/pool/pooling.h"
#include "passes/fusion.h"

/* SOURCE is the image for the kernel's gradient, and the transposed kernel for the image's. */
enum { SPARSE_SOURCE, SPARSE_DY, SPARSE_WINNERS };

/* One sample's pooled gradient, and the place in the grid that each element belongs to. Both are
 * [count, filters]. Without `place`, dy is the gradient of the whole grid. */
typedef struct Winners {
    const float *dy;
    const uint32_t *place;
    size_t count;
} Winners;

static Winners winners_of(const Task *task, size_t sample)
{
    const Value *winners = task->node->in[SPARSE_WINNERS];
    return (Winners){.dy = matrix_row(task_flat_in(task, SPARSE_DY), sample),
                     .place = winners ? task_indices(task, winners, sample) : NULL,
                     .count = task->node->in[SPARSE_DY]->layout.rows};
}

/* The scratch memory holds a padded image, then a list of `filters` entries for each place, then a
 * count for each place. */
static size_t scratch_floats(const Patches *patches)
{
    enum { ALIGNMENT = 1, ENTRY = sizeof(ScaledRow) / sizeof(float) };
    return conv_padded_size(patches->shape) + ALIGNMENT +
           patches->places * (ENTRY * patches->shape.filters + 1);
}

static void *lists_of(const Task *task)
{
    const Patches *patches = task->node->params;
    return task->scratch + round_up(conv_padded_size(patches->shape), 2);
}

/* From one run of a patch to the next, in the padded image. */
static size_t run_stride(const Patches *patches)
{
    return patches->runs > 1 ? patches->tap[patches->run] : 0;
}

/* The gradient of the transposed kernel, [runs, filters, run]. Each filter's part is the sum of the
 * patches where it won. A zero's entry in the list is overwritten by the next, to save a branch. */
static void sparse_backward_weights(const Task *task)
{
    const Patches *patches = task->node->params;
    const Value *out = task->node->out[OP_OUTPUT];
    Matrix images = task_flat_in(task, SPARSE_SOURCE);
    size_t filters = patches->shape.filters;
    float *gradient = value_copy(out, task->shard);
    ScaledRow *list = lists_of(task);
    if (!task->accumulate)
        memset(gradient, 0, out->layout.size * sizeof *gradient);
    for (size_t sample = 0; sample < images.rows; sample++) {
        const float *image = patches_pad(patches, matrix_rows(images, sample, 1),
                                         (Span){0, patches->places}, task->scratch);
        Winners winners = winners_of(task, sample);
        for (size_t filter = 0; filter < filters; filter++) {
            size_t count = 0;
            for (size_t row = 0, i = filter; row < winners.count; row++, i += filters) {
                size_t place = winners.place ? winners.place[i] : row;
                list[count] = (ScaledRow){.offset = patches->place[place], .factor = winners.dy[i]};
                count += winners.dy[i] != 0;
            }
            Matrix own = {.data = gradient + filter * patches->run,
                          .rows = patches->runs,
                          .columns = patches->run,
                          .stride = filters * patches->run};
            if (count)
                task->kernels->add_scaled_rows(own, image, run_stride(patches), list, count);
        }
    }
}

/* Lists, for each place, the kernel's rows of the filters that won there with a gradient. */
static void list_by_place(const Patches *patches, Winners winners, ScaledRow *lists,
                          uint32_t *counts)
{
    size_t filters = patches->shape.filters;
    assert(winners.place);
    memset(counts, 0, patches->places * sizeof *counts);
    for (size_t filter = 0; filter < filters; filter++) {
        for (size_t i = filter; i < winners.count * filters; i += filters) {
            size_t place = winners.place[i];
            lists[place * filters + counts[place]] =
                (ScaledRow){.offset = (uint32_t)(filter * patches->run), .factor = winners.dy[i]};
            counts[place] += winners.dy[i] != 0;
        }
    }
}

/* The image's gradient. Each place's patch gets the sum of its list. */
static void sparse_backward_data(const Task *task)
{
    const Patches *patches = task->node->params;
    const float *transposed = task->node->in[SPARSE_SOURCE]->data;
    Matrix images = task_flat_out(task, OP_OUTPUT);
    size_t filters = patches->shape.filters;
    ScaledRow *lists = lists_of(task);
    uint32_t *counts = (uint32_t *)(lists + patches->places * filters);
    Matrix patch = {.rows = patches->runs, .columns = patches->run, .stride = run_stride(patches)};
    for (size_t sample = 0; sample < images.rows; sample++) {
        list_by_place(patches, winners_of(task, sample), lists, counts);
        Matrix image = matrix_rows(images, sample, 1);
        float *sum = patches_sum_begin(patches, image, task->scratch);
        for (size_t place = 0; place < patches->places; place++) {
            if (!counts[place])
                continue;
            patch.data = sum + patches->place[place];
            task->kernels->add_scaled_rows(patch, transposed, filters * patches->run,
                                           lists + place * filters, counts[place]);
        }
        patches_sum_end(patches, image, task->scratch);
    }
}

static const Op op_sparse_backward_weights = {
    .name = "sparse_kernel_gradient",
    .run = sparse_backward_weights,
    .inputs = {[SPARSE_SOURCE] = REQUIRED(SAMPLES),
               [SPARSE_DY] = REQUIRED(SAMPLES),
               [SPARSE_WINNERS] = {.partition = PARTITION_SAMPLES,
                                   .dtype = DTYPE_U32,
                                   .optional = true}},
    .outputs = {REQUIRED(WHOLE)},
};

static const Op op_sparse_backward_data = {
    .name = "sparse_input_gradient",
    .run = sparse_backward_data,
    .inputs = {[SPARSE_SOURCE] = REQUIRED(WHOLE),
               [SPARSE_DY] = REQUIRED(SAMPLES),
               [SPARSE_WINNERS] = {.partition = PARTITION_SAMPLES, .dtype = DTYPE_U32}},
    .outputs = {REQUIRED(SAMPLES)},
};

/* Whether a patch's runs are its rows, and every filter reads the same ones. */
static bool runs_are_rows(const Patches *patches)
{
    return patches->shape.dilation[1] == 1 && patches->shape.groups == 1;
}

/* No filter may win twice in one place. */
static bool suits(const Node *conv, const Node *unpool)
{
    const Patches *patches = conv->params;
    const Pooling *pooling = unpool->params;
    size_t window = pooling->down.stride * pooling->across.stride;
    return !windows_overlap(*pooling) && runs_are_rows(patches) &&
           cost_favors_sparse_conv_gradients(patches->run, window);
}

static void make_backward_weights_sparse(Graph *graph, Node *conv, Value *dy, Value *winners)
{
    const Patches *patches = conv->params;
    Value *gradient = conv->out[OP_OUTPUT];
    if (!gradient->layout.packed)
        return;
    Node *total = batch_sum_total(graph, conv)->producer;

    graph_insert_before(graph, conv);
    Node *sparse = graph_node(graph, &op_sparse_backward_weights, BY_SAMPLES, patches,
                              VALUES(conv->in[CONV_DW_IMAGE], dy, winners));
    sparse->scratch = scratch_floats(patches);
    Shape shape = SHAPE(patches->runs, patches->shape.filters, patches->run);
    Value *transposed =
        node_gradient_sum(graph, sparse, shape, layout_plain(shape), patches->places);
    node_rewrite(graph, total, &op_untranspose_kernel, NULL, VALUES(transposed));
    total->split = BY_FEATURES;
    total->long_sum = false;
    total->flops = 0;
}

static void make_backward_data_sparse(Graph *graph, Node *conv, const Node *unpool)
{
    const Patches *patches = conv->params;
    Value *kernel = conv->in[CONV_KERNEL];
    if (!kernel->layout.packed)
        return;
    graph_insert_before(graph, conv);
    Value *transposed = emit_transposed_kernel(graph, kernel, patches->runs, false);
    node_rewrite(graph, conv, &op_sparse_backward_data, patches,
                 VALUES(transposed, unpool->in[MAX_UNPOOL_DY], unpool->in[MAX_UNPOOL_WINNERS]));
    conv->scratch = scratch_floats(patches);
    conv->flops = 0;
}

static void apply(Graph *graph, Node *unpool)
{
    const Value *grid = unpool->out[OP_OUTPUT];
    Node **nodes = graph_list_nodes(graph);
    for (size_t n = graph->node_count; n-- > 0;) {
        Node *node = nodes[n];
        bool for_kernel = node->op == &op_conv_backward_weights && node->in[CONV_DW_GRID] == grid;
        bool for_image = node->op == &op_conv_backward_data && node->in[CONV_X] == grid;
        if (for_kernel && suits(node, unpool))
            make_backward_weights_sparse(graph, node, unpool->in[MAX_UNPOOL_DY],
                                         unpool->in[MAX_UNPOOL_WINNERS]);
        if (for_image && suits(node, unpool))
            make_backward_data_sparse(graph, node, unpool);
    }
}

/* Global max pooling keeps no winners, since ties share the gradient, so the grid is searched. The
 * image's gradient is left to the gemm, which skips the zeros of its A. */
static void apply_to_global_max(Graph *graph, Node *unpool)
{
    Value *grid = unpool->out[OP_OUTPUT];
    const Node *relu = graph_find_reader(graph, grid, &op_relu_gradient, BACKWARD_DY);
    if (relu)
        grid = relu->out[OP_OUTPUT];
    Node *conv = graph_find_reader(graph, grid, &op_conv_backward_weights, CONV_DW_GRID);
    if (!conv)
        return;
    const Patches *patches = conv->params;
    if (runs_are_rows(patches) && cost_favors_searched_conv_gradient(patches->run, patches->places))
        make_backward_weights_sparse(graph, conv, grid, NULL);
}

const Fusion fuse_conv_global_max = {
    .name = "conv_global_max", .op = &op_global_max_gradient, .apply = apply_to_global_max};

const Fusion fuse_conv_sparse_gradients = {
    .name = "conv_sparse_gradients", .op = &op_max_unpool, .apply = apply};
