#include "ops/conv/conv.h"

#include "layers/conv/window.h"
#include "ops/dense/matmul.h"
#include "ops/dense/transpose.h"
#include "ops/norm/columns.h"

static size_t padded_extent(WindowAxis slide)
{
    return size_max(slide.before + slide.in, window_reach(slide));
}

size_t convolution_padded_size(Convolution shape)
{
    return size_mul(size_mul(padded_extent(shape.down), padded_extent(shape.across)),
                    shape.channels);
}

static const Patches *find_patches(MemoryPool *pool, Convolution shape)
{
    size_t height = (shape.down.size - 1) / shape.dilation[0] + 1;
    size_t width = (shape.across.size - 1) / shape.dilation[1] + 1;
    Patches p = {shape, padded_extent(shape.down), padded_extent(shape.across),
                 shape.down.out * shape.across.out, .depth = height * width * shape.channels};
    p.run = shape.dilation[1] == 1 ? width * shape.channels : shape.channels;
    p.runs = p.depth / p.run;
    uint32_t *place = pool_alloc(pool, p.places, sizeof *place);
    uint32_t *tap = pool_alloc(pool, p.depth, sizeof *tap);
    p.place = place;
    p.tap = tap;
    for (size_t i = 0; i < shape.down.out; i++)
        for (size_t j = 0; j < shape.across.out; j++)
            *place++ =
                (uint32_t)((i * shape.down.stride * p.padded_width + j * shape.across.stride) *
                           shape.channels);
    for (size_t i = 0; i < shape.down.size; i += shape.dilation[0])
        for (size_t j = 0; j < shape.across.size; j += shape.dilation[1])
            for (size_t channel = 0; channel < shape.channels; channel++)
                *tap++ = (uint32_t)((i * p.padded_width + j) * shape.channels + channel);
    return pool_copy(pool, &p, sizeof p);
}

/* Zero if the image needs no padding. */
static size_t padding_scratch(const Patches *p)
{
    bool padded = p->padded_height != p->shape.down.in || p->padded_width != p->shape.across.in;
    return padded ? p->padded_height * p->padded_width * p->shape.channels : 0;
}

/* The image's own rows within the padded one in the scratch memory. */
static Matrix unpadded(const Task *task)
{
    const Patches *p = task->node->params;
    const Convolution *shape = &p->shape;
    size_t stride = p->padded_width * shape->channels;
    return (Matrix){task->scratch + shape->down.before * stride +
                        shape->across.before * shape->channels,
                    shape->down.in, shape->across.in * shape->channels, stride};
}

const float *padded_image(const Task *task, size_t sample)
{
    const float *image = matrix_row(task_flat_in(task, 0), sample);
    size_t size = padding_scratch(task->node->params);
    if (!size)
        return image;
    Matrix inside = unpadded(task);
    memset(task->scratch, 0, size * sizeof *task->scratch);
    for (size_t i = 0; i < inside.rows; i++)
        memcpy(matrix_row(inside, i), image + i * inside.columns, inside.columns * sizeof *image);
    return task->scratch;
}

float *image_sum_begin(const Task *task, size_t sample)
{
    Matrix images = task_flat_out(task, 0);
    size_t size = padding_scratch(task->node->params);
    float *sum = size ? task->scratch : matrix_row(images, sample);
    return memset(sum, 0, (size ? size : images.columns) * sizeof *sum);
}

void image_sum_end(const Task *task, size_t sample)
{
    float *image = matrix_row(task_flat_out(task, 0), sample);
    Matrix inside = padding_scratch(task->node->params) ? unpadded(task) : (Matrix){0};
    for (size_t i = 0; i < inside.rows; i++)
        memcpy(image + i * inside.columns, matrix_row(inside, i), inside.columns * sizeof *image);
}

static void gather(const Task *task)
{
    const Patches *p = task->node->params;
    Matrix grids = task_flat_out(task, 0);
    Gemm product = {.rows = p->places,
                    .depth = p->depth,
                    .a_rows = {.offsets = p->place},
                    .a_depth = {.offsets = p->tap},
                    .c_rows = {p->shape.filters, p->slot},
                    .c_panel = PANEL,
                    .bias = task_in(task, 2).data,
                    .relu = task->node->relu};
    gemm_read_weights(&product, task, task->node->in[1]);
    for (size_t sample = 0; sample < grids.rows; sample++) {
        product.a = padded_image(task, sample);
        product.c = matrix_row(grids, sample);
        task->kernels->gemm(&product);
    }
}

static void outer(const Task *task)
{
    const Patches *p = task->node->params;
    Matrix grids = task_flat_in(task, 1);
    Gemm product = {.a = task->scratch,
                    .a_rows = {.offsets = p->tap},
                    .a_depth = {.offsets = p->place},
                    .b = grids.data,
                    .b_stride = p->shape.filters,
                    .b_panel = PANEL};
    gemm_write_gradient(&product, task, task->node->out[0]);
    if (!grids.rows)
        task->kernels->gemm(&product); /* of no depth: zeros */
    product.depth = p->places;
    for (size_t sample = 0; sample < grids.rows; sample++) {
        product.a = padded_image(task, sample);
        product.b = matrix_row(grids, sample);
        task->kernels->gemm(&product);
        product.accumulate = true;
    }
}

static void scatter(const Task *task)
{
    const Patches *p = task->node->params;
    const Value *flipped = task->node->in[1];
    Layout run = flipped_run(flipped);
    Matrix grids = task_flat_in(task, 0);
    Gemm product = {.rows = p->places,
                    .columns = p->run,
                    .depth = p->shape.filters,
                    .a_rows = {.stride = p->shape.filters},
                    .a_depth = {.stride = 1},
                    .b_stride = run.stride,
                    .b_panel = run.panel,
                    .b_padded = run.packed,
                    .c_rows = {.offsets = p->place},
                    .c_panel = PANEL,
                    .accumulate = true};
    for (size_t sample = 0; sample < grids.rows; sample++) {
        float *sum = image_sum_begin(task, sample);
        product.a = matrix_row(grids, sample);
        for (size_t r = 0; r < p->runs; r++) {
            product.b = flipped->data + r * run.size;
            product.c = sum + p->tap[r * p->run];
            task->kernels->gemm(&product);
        }
        image_sum_end(task, sample);
    }
    Matrix images = task_out(task, 0), bias = task_in(task, 2);
    if (bias.data)
        task->kernels->add(images, images, (Matrix){bias.data, images.rows, images.columns, 0});
}

static Node *emit_product(Graph *graph, const Op *op, const Patches *p, Values inputs)
{
    Node *node = graph_node(graph, op, BY_SAMPLES, p, inputs);
    node->scratch = padding_scratch(p);
    node->flops = 2.0 * graph->batch_size * p->places * p->depth * p->shape.filters;
    return node;
}

static Value *emit_gather(Graph *graph, const Patches *p, Value *image, Value *kernel, Value *bias)
{
    return node_batch_output(graph, emit_product(graph, &op_gather, p, VALUES(image, kernel, bias)),
                             SHAPE(p->shape.down.out, p->shape.across.out, p->shape.filters));
}

static Value *emit_scatter(Graph *graph, const Patches *p, Value *grid, Value *kernel, Value *bias)
{
    Value *flipped = emit_flipped_kernel(graph, kernel, p->runs, kernel->layout.packed);
    return node_batch_output(
        graph, emit_product(graph, &op_scatter, p, VALUES(grid, flipped, bias, kernel)),
        SHAPE(p->shape.down.in, p->shape.across.in, p->shape.channels));
}

static void derive_weights(Graph *graph, const Node *node, Value *kernel, Values image_and_grid,
                           Value *dy)
{
    Node *sum = emit_product(graph, &op_outer, node->params, image_and_grid);
    graph_add_gradient(graph, kernel, node_batch_sum(graph, sum, kernel->shape, kernel->layout));
    graph_add_gradient(graph, node->in[2],
                       emit_column_sum(graph, BY_SAMPLES, (Term){dy, NULL}, (Term){0}));
}

static void derive_gather(Graph *graph, const Node *node, Value *dy)
{
    Value *image = node->in[0], *kernel = node->in[1];
    derive_weights(graph, node, kernel, VALUES(image, dy), dy);
    graph_add_gradient(graph, image, emit_scatter(graph, node->params, dy, kernel, NULL));
}

static void derive_scatter(Graph *graph, const Node *node, Value *dy)
{
    Value *grid = node->in[0], *kernel = node->in[3];
    derive_weights(graph, node, kernel, VALUES(dy, grid), dy);
    graph_add_gradient(graph, grid, emit_gather(graph, node->params, dy, kernel, NULL));
}

const Op op_gather = {
    .name = "convolution", .run = gather, .derive = derive_gather, .takes_relu = true};
const Op op_scatter = {.name = "transposed_convolution", .run = scatter, .derive = derive_scatter};
const Op op_outer = {.name = "convolution_kernel_gradient", .run = outer};

Value *emit_convolution(Graph *graph, Convolution shape, Value *image, Value *kernel, Value *bias)
{
    return emit_gather(graph, find_patches(graph->pool, shape), image, kernel, bias);
}

Value *emit_transposed_convolution(Graph *graph, Convolution shape, Value *grid, Value *kernel,
                                   Value *bias)
{
    return emit_scatter(graph, find_patches(graph->pool, shape), grid, kernel, bias);
}
