#include "ops/conv/conv.h"

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "graph/cost.h"
#include "ops/conv/depthwise.h"
#include "ops/dense/matmul.h"
#include "ops/dense/transpose.h"
#include "ops/norm/columns.h"

/* The images from `first` on that go into one gemm. Alone, a small image gives it too few rows. The
 * order of a gemm's sums may depend on all its rows, though. */
static Matrix group_at(const Task *task, Matrix images, size_t first)
{
    const Patches *patches = task->node->params;
    size_t most = task->step->samples_apart ? 1 : patches->group;
    return matrix_rows(images, first, size_min(most, images.rows - first));
}

/* The element of one of the epilogue's inputs that belongs to the result's at `c`, or null. */
static const float *beside_result(const Task *task, size_t input, const float *c)
{
    if (!task->node->in[input])
        return NULL;
    return task_in(task, input).data + (c - task_out(task, OP_OUTPUT).data);
}

/* Runs a gemm whose columns are the filters from `first` on. Each run of them that has channels of
 * its own takes a gemm of its own. */
static void gemm_over_filters(const Task *task, const Gemm *whole, size_t first)
{
    const ConvShape *shape = &((const Patches *)task->node->params)->shape;
    const size_t channels = shape->channels / shape->groups;
    const size_t filters = shape->filters / shape->groups;
    Gemm part = *whole;
    for (size_t j = 0; j < whole->columns; j += part.columns) {
        part.columns = size_min(whole->columns - j, filters - (first + j) % filters);
        part.a = whole->a + (first + j) / filters * channels;
        part.b = whole->b + j;
        part.c = whole->c + j;
        part.bias = whole->bias ? whole->bias + j : NULL;
        part.addend = beside_result(task, PRODUCT_ADDEND, part.c);
        part.gate = beside_result(task, PRODUCT_GATE, part.c);
        task->kernels->gemm(&part);
    }
}

/* The same for the way back, where the filters are the depth and the channels are the result. */
static void gemm_over_channels(const Task *task, const Gemm *whole)
{
    const ConvShape *shape = &((const Patches *)task->node->params)->shape;
    Gemm part = *whole;
    part.depth = shape->filters / shape->groups;
    for (size_t i = 0; i < shape->groups; i++) {
        part.a = whole->a + i * part.depth;
        part.b = whole->b + i * part.depth * whole->b_stride;
        part.c = whole->c + i * whole->columns;
        task->kernels->gemm(&part);
    }
}

/* For each group of images: [places, depth] x [depth, filters] */
static void conv_forward(const Task *task)
{
    const Patches *patches = task->node->params;
    const size_t filters = patches->shape.filters;
    Matrix images = task_flat_in(task, CONV_X), grids = task_flat_out(task, OP_OUTPUT);
    Block own = task_block(task, grids.rows * patches->places, 1, filters);
    if (!own.columns.count)
        return;
    const float *bias = task_in(task, CONV_BIAS).data;
    Gemm gemm = {.depth = patches->depth,
                 .a_depth = {.offsets = patches->tap},
                 .c_rows = {.stride = filters},
                 .c_panel = PANEL,
                 .bias = bias ? bias + own.columns.first : NULL,
                 .relu = task->node->relu};
    gemm_read_weights(&gemm, task->node->in[CONV_KERNEL], own.columns);
    for (size_t row = own.rows.first; row < span_end(own.rows); row += gemm.rows) {
        size_t sample = row / patches->places, place = row % patches->places;
        Matrix group = group_at(task, images, sample);
        gemm.rows = size_min(span_end(own.rows) - row, group.rows * patches->places - place);
        gemm.a = patches_pad(patches, group, (Span){place, gemm.rows}, task->scratch);
        gemm.a_rows.offsets = patches->place + place;
        gemm.c = matrix_row(grids, sample) + own.columns.first;
        if (patches->slot)
            gemm.c_rows.offsets = patches->slot + place;
        else
            gemm.c += place * filters;
        gemm_over_filters(task, &gemm, own.columns.first);
    }
}

/* The sum over the groups of images of [depth, places] x [places, filters] */
static void conv_backward_weights(const Task *task)
{
    const Patches *patches = task->node->params;
    Matrix images = task_flat_in(task, CONV_DW_IMAGE), grids = task_flat_in(task, CONV_DW_GRID);
    Block own = task_block(task, patches->depth, 1, patches->shape.filters);
    if (!own.rows.count || !own.columns.count)
        return;
    Gemm gemm = {.a = task->scratch,
                 .a_rows = {.offsets = patches->tap + own.rows.first},
                 .a_depth = {.offsets = patches->place},
                 .b = grids.data,
                 .b_stride = patches->shape.filters,
                 .b_panel = PANEL};
    gemm_write_gradient(&gemm, task, task->node->out[OP_OUTPUT], own);
    if (!grids.rows)
        task->kernels->gemm(&gemm); /* of no depth, so it writes zeros */
    Matrix group;
    for (size_t sample = 0; sample < grids.rows; sample += group.rows) {
        group = group_at(task, images, sample);
        gemm.depth = group.rows * patches->places;
        gemm.a = patches_pad(patches, group, (Span){0, gemm.depth}, task->scratch);
        gemm.b = matrix_row(grids, sample) + own.columns.first;
        gemm_over_filters(task, &gemm, own.columns.first);
        gemm.accumulate = true;
    }
}

static bool axis_covers_once(WindowAxis axis, size_t dilation)
{
    return dilation == 1 && axis.size == axis.stride && axis.out * axis.size == axis.in;
}

/* Whether each pixel of the image lies in exactly one patch, as under a 1x1 kernel. */
static bool covers_once(const Patches *patches)
{
    const ConvShape *shape = &patches->shape;
    return !patches_scratch(patches) && axis_covers_once(shape->down, shape->dilation[0]) &&
           axis_covers_once(shape->across, shape->dilation[1]);
}

/* For each group of grids and each run of a patch: [places, filters] x [filters, run], added to the
 * images */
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
                 .accumulate = !covers_once(patches)};
    Matrix group;
    for (size_t sample = 0; sample < grids.rows; sample += group.rows) {
        group = group_at(task, images, sample);
        float *sum =
            gemm.accumulate ? patches_sum_begin(patches, group, task->scratch) : group.data;
        gemm.rows = group.rows * patches->places;
        gemm.a = matrix_row(grids, sample);
        for (size_t r = 0; r < patches->runs; r++) {
            gemm.b = transposed->data + r * run.size;
            gemm.c = sum + patches->tap[r * patches->run];
            gemm_over_channels(task, &gemm);
        }
        patches_sum_end(patches, group, task->scratch);
    }

    Matrix pixels = task_out(task, OP_OUTPUT);
    float *bias = task_in(task, CONV_BIAS).data;
    if (bias)
        task->kernels->add(pixels, pixels, matrix_broadcast(bias, pixels.rows, pixels.columns));
}

static Node *conv_node(Graph *graph, const Op *op, Split split, const Patches *patches,
                       Values inputs)
{
    Node *node = graph_node(graph, op, split, patches, inputs);
    node->scratch = patches_scratch(patches);
    node->flops =
        2.0 * graph->batch_size * patches->places * patches->depth * patches->shape.filters;
    return node;
}

static Value *emit_forward(Graph *graph, const Patches *patches, Value *image, Value *kernel,
                           Value *bias)
{
    Node *node = conv_node(graph, &op_conv_forward, cost_image_split(graph), patches,
                           VALUES([CONV_X] = image, [CONV_KERNEL] = kernel, [CONV_BIAS] = bias));
    node->product = (Product){graph->batch_size * patches->places, 1, patches->shape.filters};
    return node_batch_output(graph, node, conv_grid_shape(patches->shape, image->shape.rank));
}

static Value *emit_backward_data(Graph *graph, const Patches *patches, Value *grid, Value *kernel,
                                 Value *bias)
{
    Value *transposed = emit_transposed_kernel(graph, kernel, patches->runs, kernel->layout.packed);
    Node *node = conv_node(graph, &op_conv_backward_data, BY_SAMPLES, patches,
                           VALUES([CONV_X] = grid, [CONV_KERNEL] = kernel, [CONV_BIAS] = bias,
                                  [CONV_TRANSPOSED] = transposed));
    return node_batch_output(graph, node, conv_image_shape(patches->shape, grid->shape.rank));
}

/* One of `image` and `grid` is the node's input, and the other is the gradient of its output. */
static void add_weight_gradients(Graph *graph, const Node *node, Value *image, Value *grid)
{
    Value *kernel = node->in[CONV_KERNEL];
    Split split = cost_conv_gradient_split(graph, image, grid, &kernel->layout);
    const Patches *patches = node->params;
    Node *sum = conv_node(graph, &op_conv_backward_weights, split, patches,
                          VALUES([CONV_DW_IMAGE] = image, [CONV_DW_GRID] = grid));
    sum->product = (Product){patches->depth, 1, patches->shape.filters};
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
    .inputs = {[CONV_X] = REQUIRED(WHOLE),
               [CONV_KERNEL] = REQUIRED(WHOLE),
               [CONV_BIAS] = OPTIONAL(WHOLE),
               EPILOGUE_INPUTS(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
    .takes_relu = true,
    .has_epilogue = true,
    .projects = true,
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
    .inputs = {[CONV_DW_IMAGE] = REQUIRED(WHOLE), [CONV_DW_GRID] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

Value *emit_conv(Graph *graph, ConvShape shape, Value *image, Value *kernel, Value *bias)
{
    if (shape.groups > 1 && shape.groups == shape.channels)
        return emit_depthwise(graph, shape, image, kernel, bias);
    return emit_forward(graph, patches_new(graph, shape), image, kernel, bias);
}

Value *emit_transposed_conv(Graph *graph, ConvShape shape, Value *grid, Value *kernel, Value *bias)
{
    return emit_backward_data(graph, patches_new(graph, shape), grid, kernel, bias);
}
