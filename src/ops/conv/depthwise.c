#include "ops/conv/depthwise.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "graph/block.h"
#include "graph/cost.h"
#include "ops/conv/stretches.h"
#include "ops/norm/columns.h"

enum { IN_IMAGE, IN_GRID }; /* of the kernel's gradient */

/* Runs the part of `whole`, which points at one sample, that two stretches cover. */
static void run_part(const Kernels *kernels, Depthwise whole, const Stretch *down,
                     const Stretch *across)
{
    whole.down = down->axis;
    whole.across = across->axis;
    whole.y += down->y + across->y;
    whole.x += down->x + across->x;
    whole.w += down->w + across->w;
    kernels->depthwise(&whole);
}

/* Some rows of one sample's grid: to compute them, or to add their terms of the kernel's gradient.
 */
static void run_grid_rows(const Kernels *kernels, const ConvShape *shape, Depthwise whole,
                          ImageBand image, Span rows, bool for_kernel)
{
    SlidingAxis down = sliding_down(shape), across = sliding_across(shape);
    across.image_step = (ptrdiff_t)image.depth;
    down.image_step = across.in * across.image_step;
    down.before += (ptrdiff_t)image.rows.first;
    down.in = (ptrdiff_t)image.rows.count;
    whole.x = image.data;

    const ptrdiff_t end = (ptrdiff_t)span_end(rows);
    for (ptrdiff_t row = (ptrdiff_t)rows.first; row < end;) {
        Stretch band = stretch_of_grid(&down, row, end);
        row += band.axis.places;
        band = for_kernel ? stretch_exchanged(band) : band;
        for (ptrdiff_t column = 0; column < across.out;) {
            Stretch piece = stretch_of_grid(&across, column, across.out);
            column += piece.axis.places;
            piece = for_kernel ? stretch_exchanged(piece) : piece;
            run_part(kernels, whole, &band, &piece);
        }
    }
}

Span depthwise_reach(const ConvShape *shape, Span grid_rows)
{
    const WindowAxis axis = shape->down;
    size_t end = (span_end(grid_rows) - 1) * axis.stride + axis.size;
    end = size_min(size_sub(end, axis.before), axis.in);
    size_t first = size_min(window_first(axis, grid_rows.first), end);
    return (Span){first, end - first};
}

void depthwise_from_band(const Kernels *kernels, const ConvShape *shape, Depthwise whole,
                         ImageBand band, Span grid_rows)
{
    run_grid_rows(kernels, shape, whole, band, grid_rows, false);
}

static ImageBand whole_image(const ConvShape *shape, const float *data)
{
    return (ImageBand){.data = data, .rows = {0, shape->down.in}, .depth = shape->filters};
}

static size_t image_pixels(const ConvShape *shape)
{
    return shape->down.in * shape->across.in;
}

/* The image with a channel for each filter: itself, or a copy in the scratch memory. */
static const float *widened(const Task *task, const float *image)
{
    if (!task->node->scratch)
        return image;
    const ConvShape *shape = task->node->params;
    const size_t copies = shape->filters / shape->channels;
    const size_t count = image_pixels(shape) * shape->channels;
    for (size_t i = 0; i < count; i++)
        for (size_t copy = 0; copy < copies; copy++)
            task->scratch[i * copies + copy] = image[i];
    return task->scratch;
}

/* The gradient of that. */
static void sum_copies(const ConvShape *shape, float *image, const float *wide)
{
    const size_t copies = shape->filters / shape->channels;
    const size_t count = image_pixels(shape) * shape->channels;
    for (size_t i = 0; i < count; i++) {
        float sum = 0;
        for (size_t copy = 0; copy < copies; copy++)
            sum += wide[i * copies + copy];
        image[i] = sum;
    }
}

static void forward(const Task *task)
{
    const ConvShape *shape = task->node->params;
    const size_t height = shape->down.out;
    Matrix images = task_flat_in(task, OP_INPUT), grids = task_flat_out(task, OP_OUTPUT);
    Block own = task_block(task, grids.rows * height, 1, shape->filters);
    const float *bias = task_in(task, PRODUCT_BIAS).data;
    Depthwise whole = {.channels = own.columns.count,
                       .w = task_in(task, PRODUCT_KERNEL).data + own.columns.first,
                       .bias = bias ? bias + own.columns.first : NULL,
                       .relu = task->node->relu};
    Span rows;
    for (size_t row = own.rows.first; row < span_end(own.rows); row += rows.count) {
        rows = rows_within_sample(own.rows, row, height);
        const float *x = widened(task, matrix_row(images, row / height)) + own.columns.first;
        whole.y = matrix_row(grids, row / height) + own.columns.first;
        depthwise_from_band(task->kernels, shape, whole, whole_image(shape, x), rows);
    }
}

static void backward_weights(const Task *task)
{
    const ConvShape *shape = task->node->params;
    Matrix image = task_in(task, IN_IMAGE), grid = task_in(task, IN_GRID);
    Matrix gradient = task_out(task, OP_OUTPUT);
    if (!task->accumulate)
        for (size_t tap = 0; tap < gradient.rows; tap++)
            memset(matrix_row(gradient, tap), 0, gradient.columns * sizeof *gradient.data);
    Depthwise whole = {.channels = gradient.columns, .y = gradient.data, .accumulate = true};
    for (size_t sample = 0; sample < task->samples.count; sample++) {
        const float *x = widened(task, matrix_row(image, sample * image_pixels(shape)));
        whole.w = matrix_row(grid, sample * shape->down.out * shape->across.out);
        run_grid_rows(task->kernels, shape, whole, whole_image(shape, x),
                      (Span){0, shape->down.out}, true);
    }
}

static void run_image_band(const Task *task, Depthwise whole, const Stretch *band)
{
    const SlidingAxis across = sliding_across(task->node->params);
    for (ptrdiff_t phase = 0; phase < across.stride && phase < across.in; phase++) {
        for (ptrdiff_t column = phase; column < across.in;) {
            Stretch piece = stretch_of_image(&across, column);
            column += piece.axis.places * across.stride;
            run_part(task->kernels, whole, band, &piece);
        }
    }
}

static void backward_data(const Task *task)
{
    const SlidingAxis down = sliding_down(task->node->params);
    Matrix grids = task_flat_in(task, OP_INPUT), images = task_flat_out(task, OP_OUTPUT);
    Matrix kernel = task_in(task, PRODUCT_KERNEL);
    Depthwise whole = {.channels = kernel.columns, .w = kernel.data};
    for (size_t sample = 0; sample < grids.rows; sample++) {
        whole.x = matrix_row(grids, sample);
        whole.y = task->node->scratch ? task->scratch : matrix_row(images, sample);
        for (ptrdiff_t phase = 0; phase < down.stride && phase < down.in; phase++) {
            for (ptrdiff_t row = phase; row < down.in;) {
                Stretch band = stretch_of_image(&down, row);
                row += band.axis.places * down.stride;
                run_image_band(task, whole, &band);
            }
        }
        if (task->node->scratch)
            sum_copies(task->node->params, matrix_row(images, sample), task->scratch);
    }
}

static Node *depthwise_node(Graph *graph, const Op *op, Split split, const ConvShape *shape,
                            Values inputs)
{
    const bool widens = shape->filters > shape->channels;
    Node *node = graph_node(graph, op, widens ? BY_SAMPLES : split, shape, inputs);
    if (widens)
        node->scratch = image_pixels(shape) * shape->filters;
    double taps = (double)sliding_down(shape).taps * (double)sliding_across(shape).taps;
    node->flops =
        2 * taps * graph->batch_size * shape->down.out * shape->across.out * shape->filters;
    return node;
}

static void differentiate(Graph *graph, const Node *node)
{
    Value *image = node->in[OP_INPUT], *kernel = node->in[PRODUCT_KERNEL], *dy = node_dy(node);
    Split split = cost_conv_gradient_split(graph, image, dy, &kernel->layout);
    Node *sum = depthwise_node(graph, &op_depthwise_backward_weights, split, node->params,
                               VALUES([IN_IMAGE] = image, [IN_GRID] = dy));
    Value *gradient = node_gradient_sum(graph, sum, kernel->shape, kernel->layout, dy->layout.rows);
    graph_add_gradient(graph, kernel, gradient);
    graph_add_gradient(graph, node->in[PRODUCT_BIAS], emit_column_sum(graph, BY_SAMPLES, dy));

    Node *back = depthwise_node(graph, &op_depthwise_backward_data, BY_SAMPLES, node->params,
                                VALUES([OP_INPUT] = dy, [PRODUCT_KERNEL] = kernel));
    graph_add_gradient(graph, image, node_batch_output(graph, back, image->shape));
}

const Op op_depthwise_forward = {
    .name = "depthwise",
    .run = forward,
    .backward = differentiate,
    .inputs = {[OP_INPUT] = REQUIRED(WHOLE),
               [PRODUCT_KERNEL] = REQUIRED(WHOLE),
               [PRODUCT_BIAS] = OPTIONAL(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
    .takes_relu = true,
    .projects = true,
};

const Op op_depthwise_backward_data = {
    .name = "depthwise_input_gradient",
    .run = backward_data,
    .inputs = {[OP_INPUT] = REQUIRED(SAMPLES), [PRODUCT_KERNEL] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

const Op op_depthwise_backward_weights = {
    .name = "depthwise_kernel_gradient",
    .run = backward_weights,
    .inputs = {[IN_IMAGE] = REQUIRED(COLUMNS), [IN_GRID] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

Value *emit_depthwise(Graph *graph, ConvShape shape, Value *image, Value *kernel, Value *bias)
{
    Node *node = depthwise_node(
        graph, &op_depthwise_forward, cost_image_split(graph),
        pool_copy(graph->pool, &shape, sizeof shape),
        VALUES([OP_INPUT] = image, [PRODUCT_KERNEL] = kernel, [PRODUCT_BIAS] = bias));
    node->product = (Product){graph->batch_size * shape.down.out, 1, shape.filters};
    return node_batch_output(graph, node, conv_grid_shape(shape, image->shape.rank));
}
