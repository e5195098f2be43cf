#include "ops/conv/conv.h"

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "ops/dense/matmul.h"
#include "ops/dense/transpose.h"
#include "ops/norm/columns.h"

/* How many of the task's samples from `first` on go into one gemm. Alone, a small image gives it
 * too few rows. The order of a gemm's sums may depend on all its rows, though. */
static size_t group_from(const Task *task, size_t first)
{
    const Patches *patches = task->node->params;
    return task->step->samples_apart ? 1 : size_min(patches->group, task->samples.count - first);
}

/* For each image: [places, depth] x [depth, filters] */
static void conv_forward(const Task *task)
{
    const Patches *patches = task->node->params;
    Matrix images = task_flat_in(task, CONV_X), grids = task_flat_out(task, OP_OUTPUT);
    Gemm gemm = {.depth = patches->depth,
                 .a_rows = {.offsets = patches->place},
                 .a_depth = {.offsets = patches->tap},
                 .c_rows = {.stride = patches->shape.filters, .offsets = patches->slot},
                 .c_panel = PANEL,
                 .bias = task_in(task, CONV_BIAS).data,
                 .relu = task->node->relu};
    gemm_read_weights(&gemm, task, task->node->in[CONV_KERNEL]);
    for (size_t first = 0, count; first < grids.rows; first += count) {
        count = group_from(task, first);
        gemm.a = patches_pad(patches, matrix_rows(images, first, count), task->scratch);
        gemm.rows = count * patches->places;
        gemm.c = matrix_row(grids, first);
        task->kernels->gemm(&gemm);
    }
}

/* The sum over the images of [depth, places] x [places, filters] */
static void conv_backward_weights(const Task *task)
{
    const Patches *patches = task->node->params;
    Matrix images = task_flat_in(task, CONV_DW_IMAGE), grids = task_flat_in(task, CONV_DW_GRID);
    Gemm gemm = {.a = task->scratch,
                 .a_rows = {.offsets = patches->tap},
                 .a_depth = {.offsets = patches->place},
                 .b = grids.data,
                 .b_stride = patches->shape.filters,
                 .b_panel = PANEL};
    gemm_write_gradient(&gemm, task, task->node->out[OP_OUTPUT]);
    if (!grids.rows)
        task->kernels->gemm(&gemm); /* of no depth, so it writes zeros */
    for (size_t first = 0, count; first < grids.rows; first += count) {
        count = group_from(task, first);
        gemm.a = patches_pad(patches, matrix_rows(images, first, count), task->scratch);
        gemm.depth = count * patches->places;
        gemm.b = matrix_row(grids, first);
        task->kernels->gemm(&gemm);
        gemm.accumulate = true;
    }
}

/* For each grid and each run of a patch: [places, filters] x [filters, run], added to the image */
static void conv_backward_data(const Task *task)
{
    const Patches *patches = task->node->params;
    const Value *transposed = task->node->in[CONV_TRANSPOSED];
    Layout run = transposed_run_layout(transposed);
    Matrix grids = task_flat_in(task, CONV_X), images = task_flat_out(task, OP_OUTPUT);
    Gemm gemm = {.columns = patches->run,
                 .depth = patches->shape.filters,
                 .a_rows = {.stride = patches->shape.filters},
                 .a_depth = {.stride = 1},
                 .b_stride = run.stride,
                 .b_panel = run.panel,
                 .b_padded = run.packed,
                 .c_rows = {.offsets = patches->place},
                 .c_panel = PANEL,
                 .accumulate = true};
    for (size_t first = 0, count; first < grids.rows; first += count) {
        count = group_from(task, first);
        Matrix group = matrix_rows(images, first, count);
        float *sum = patches_sum_begin(patches, group, task->scratch);
        gemm.rows = count * patches->places;
        gemm.a = matrix_row(grids, first);
        for (size_t r = 0; r < patches->runs; r++) {
            gemm.b = transposed->data + r * run.size;
            gemm.c = sum + patches->tap[r * patches->run];
            task->kernels->gemm(&gemm);
        }
        patches_sum_end(patches, group, task->scratch);
    }

    Matrix pixels = task_out(task, OP_OUTPUT);
    float *bias = task_in(task, CONV_BIAS).data;
    if (bias)
        task->kernels->add(pixels, pixels, matrix_broadcast(bias, pixels.rows, pixels.columns));
}

static Node *conv_node(Graph *graph, const Op *op, const Patches *patches, Values inputs)
{
    Node *node = graph_node(graph, op, BY_SAMPLES, patches, inputs);
    node->scratch = patches_scratch(patches);
    node->flops =
        2.0 * graph->batch_size * patches->places * patches->depth * patches->shape.filters;
    return node;
}

static Value *emit_forward(Graph *graph, const Patches *patches, Value *image, Value *kernel,
                           Value *bias)
{
    Node *node = conv_node(graph, &op_conv_forward, patches,
                           VALUES([CONV_X] = image, [CONV_KERNEL] = kernel, [CONV_BIAS] = bias));
    return node_batch_output(graph, node, conv_grid_shape(patches->shape, image->shape.rank));
}

static Value *emit_backward_data(Graph *graph, const Patches *patches, Value *grid, Value *kernel,
                                 Value *bias)
{
    Value *transposed = emit_transposed_kernel(graph, kernel, patches->runs, kernel->layout.packed);
    Node *node = conv_node(graph, &op_conv_backward_data, patches,
                           VALUES([CONV_X] = grid, [CONV_KERNEL] = kernel, [CONV_BIAS] = bias,
                                  [CONV_TRANSPOSED] = transposed));
    return node_batch_output(graph, node, conv_image_shape(patches->shape, grid->shape.rank));
}

/* One of `image` and `grid` is the node's input, and the other is the gradient of its output. */
static void add_weight_gradients(Graph *graph, const Node *node, Value *image, Value *grid)
{
    Value *kernel = node->in[CONV_KERNEL];
    Node *sum = conv_node(graph, &op_conv_backward_weights, node->params,
                          VALUES([CONV_DW_IMAGE] = image, [CONV_DW_GRID] = grid));
    Value *gradient =
        node_gradient_sum(graph, sum, kernel->shape, kernel->layout, grid->layout.rows);
    graph_add_gradient(graph, kernel, gradient);
    graph_add_gradient(graph, node->in[CONV_BIAS],
                       emit_column_sum(graph, BY_SAMPLES, node_dy(node)));
}

static void differentiate_forward(Graph *graph, const Node *node)
{
    Value *image = node->in[CONV_X], *kernel = node->in[CONV_KERNEL], *dy = node_dy(node);
    add_weight_gradients(graph, node, image, dy);
    graph_add_gradient(graph, image, emit_backward_data(graph, node->params, dy, kernel, NULL));
}

static void differentiate_backward_data(Graph *graph, const Node *node)
{
    Value *grid = node->in[CONV_X], *kernel = node->in[CONV_KERNEL], *dy = node_dy(node);
    add_weight_gradients(graph, node, dy, grid);
    graph_add_gradient(graph, grid, emit_forward(graph, node->params, dy, kernel, NULL));
}

const Op op_conv_forward = {
    .name = "convolution",
    .run = conv_forward,
    .backward = differentiate_forward,
    .inputs = {[CONV_X] = REQUIRED(SAMPLES),
               [CONV_KERNEL] = REQUIRED(WHOLE),
               [CONV_BIAS] = OPTIONAL(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
    .takes_relu = true,
};

const Op op_conv_backward_data = {
    .name = "transposed_convolution",
    .run = conv_backward_data,
    .backward = differentiate_backward_data,
    .inputs = {[CONV_X] = REQUIRED(SAMPLES),
               [CONV_KERNEL] = REQUIRED(WHOLE),
               [CONV_BIAS] = OPTIONAL(WHOLE),
               [CONV_TRANSPOSED] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

const Op op_conv_backward_weights = {
    .name = "convolution_kernel_gradient",
    .run = conv_backward_weights,
    .inputs = {[CONV_DW_IMAGE] = REQUIRED(SAMPLES), [CONV_DW_GRID] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(WHOLE)},
};

Value *emit_conv(Graph *graph, ConvShape shape, Value *image, Value *kernel, Value *bias)
{
    return emit_forward(graph, patches_new(graph, shape), image, kernel, bias);
}

Value *emit_transposed_conv(Graph *graph, ConvShape shape, Value *grid, Value *kernel, Value *bias)
{
    return emit_backward_data(graph, patches_new(graph, shape), grid, kernel, bias);
}
