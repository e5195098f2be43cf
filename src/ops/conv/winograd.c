#include "ops/conv/winograd.h"

#include <string.h>

#include "graph/cost.h"
#include "graph/edit.h"
#include "ops/conv/conv.h"
#include "ops/conv/phased_kernel.h"
#include "ops/conv/winograd_tiles.h"
#include "ops/dense/transpose.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"

/* A kernel at its points is a packed matrix [channels, filters] for each, a cache line apart. */
static size_t kernel_point_stride(size_t channels, size_t filters)
{
    return size_add(size_mul(channels, round_up(filters, PANEL)), PANEL);
}

/* Within a panel of a packed matrix the rows are adjacent, so some rows of one tap are one run of
 * floats, which a transform takes for the channels of one pixel. */
static WinogradTile tile_of_taps(const Tiling *tiling, float *first, ptrdiff_t tap_stride,
                                 size_t rows)
{
    WinogradTile tile = {.height = tiling->down.taps,
                         .width = tiling->across.taps,
                         .channels = rows * PANEL,
                         .scaled = true};
    for (size_t i = 0; i < tile.height; i++)
        for (size_t j = 0; j < tile.width; j++)
            tile.pixels[i][j] = first + (ptrdiff_t)(i * tile.width + j) * tap_stride;
    return tile;
}

static void kernel_to_points(const Task *task, float *taps, ptrdiff_t tap_stride, size_t panel)
{
    const Tiling *tiling = task->node->params;
    Block own = task_block(task, tiling->channels, 1, tiling->filters);
    for (size_t j = own.columns.first; j < span_end(own.columns); j += PANEL) {
        float *first = taps + panel_at(panel, j) + own.rows.first * PANEL;
        WinogradTile tile = tile_of_taps(tiling, first, tap_stride, own.rows.count);
        tile.points = task->node->out[OP_OUTPUT]->data + j * tiling->channels;
        tile.points += own.rows.first * PANEL;
        tile.point_stride = kernel_point_stride(tiling->channels, tiling->filters);
        task->kernels->winograd_evaluate(&tile);
    }
}

static void transform_kernel(const Task *task)
{
    const Tiling *tiling = task->node->params;
    const Value *kernel = task->node->in[OP_INPUT];
    kernel_to_points(task, kernel->data, (ptrdiff_t)(tiling->channels * PANEL),
                     kernel->layout.panel);
}

/* From a kernel whose taps are each transposed. Reading them last to first turns it round. */
static void transform_turned_kernel(const Task *task)
{
    const Value *transposed = task->node->in[OP_INPUT];
    Layout tap = transposed_run_layout(transposed);
    float *last = transposed->data + transposed->layout.size - tap.size;
    kernel_to_points(task, last, -(ptrdiff_t)tap.size, tap.panel);
}

static const Op op_transform_kernel = {
    .name = "winograd_kernel",
    .run = transform_kernel,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

static const Op op_transform_turned_kernel = {
    .name = "winograd_kernel",
    .run = transform_turned_kernel,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

/* The index'th of the nearly equal runs in which products take these tiles. */
static Span run_of_tiles(const Tiling *tiling, Span tiles, size_t index)
{
    Span run = span_share(tiles.count, 1, index, divide_up(tiles.count, tiling->most_tiles));
    run.first += tiles.first;
    return run;
}

/* At each point: y = x kernel. */
static void multiply_by_kernel(const Task *task, TilePoints y, TilePoints x)
{
    const Tiling *tiling = task->node->params;
    const float *kernel = task->node->in[CONV_KERNEL]->data + y.channels.first * tiling->channels;
    Gemm gemm = {.rows = x.tiles.count,
                 .columns = y.channels.count,
                 .depth = tiling->channels,
                 .a = x.data,
                 .a_rows = {.stride = x.stride},
                 .a_depth = {.stride = 1},
                 .b = kernel,
                 .b_stride = PANEL,
                 .b_panel = tiling->channels * PANEL,
                 .b_padded = true,
                 .c = y.data,
                 .c_rows = {.stride = y.stride},
                 .c_panel = PANEL};
    GemmBatch batch = {.count = tiling->points,
                       .a_step = x.point_stride,
                       .b_step = kernel_point_stride(tiling->channels, tiling->filters),
                       .c_step = y.point_stride};
    task->kernels->gemm_batch(&gemm, batch);
}

static void convolve(const Task *task)
{
    const Tiling *tiling = task->node->params;
    Matrix images = task_flat_in(task, CONV_X), grids = task_flat_out(task, OP_OUTPUT);
    Block own = task_block(task, grids.rows * tiling->tiles, 1, tiling->filters);
    if (!own.columns.count)
        return;
    for (size_t run = 0; run * tiling->most_tiles < own.rows.count; run++) {
        Span tiles = run_of_tiles(tiling, own.rows, run);
        TilePoints y = tile_points_at(tiling, task->scratch, tiles, own.columns);
        TilePoints x = tile_points_ahead_of(tiling, y, (Span){0, tiling->channels});
        tiles_from_inputs(task, tiling, x, images);
        multiply_by_kernel(task, y, x);
        tiles_to_outputs(task, tiling, y);
    }
}

#define CONVOLVE_OPERANDS                       \
    .inputs = {[CONV_X] = REQUIRED(WHOLE),      \
               [CONV_KERNEL] = REQUIRED(WHOLE), \
               [CONV_BIAS] = OPTIONAL(WHOLE),   \
               EPILOGUE_INPUTS(WHOLE)},         \
    .outputs = {REQUIRED(WHOLE)}, .has_epilogue = true

static const Op op_forward = {
    .name = "winograd", .run = convolve, CONVOLVE_OPERANDS, .takes_relu = true};
static const Op op_backward_data = {
    .name = "winograd_input_gradient", .run = convolve, CONVOLVE_OPERANDS};

/* At each point: sums += x' dy, a packed matrix. */
static void add_products(const Task *task, float *sums, TilePoints x, TilePoints dy, bool first)
{
    const Tiling *tiling = task->node->params;
    Gemm gemm = {.rows = x.channels.count,
                 .columns = dy.channels.count,
                 .depth = x.tiles.count,
                 .a = x.data,
                 .a_rows = {.stride = 1},
                 .a_depth = {.stride = x.stride},
                 .b = dy.data,
                 .b_stride = dy.stride,
                 .b_panel = PANEL,
                 .b_padded = true,
                 .c = sums,
                 .c_rows = {.stride = PANEL},
                 .c_panel = x.channels.count * PANEL,
                 .accumulate = !first};
    GemmBatch batch = {.count = tiling->points,
                       .a_step = x.point_stride,
                       .b_step = dy.point_stride,
                       .c_step = kernel_point_stride(gemm.rows, gemm.columns)};
    task->kernels->gemm_batch(&gemm, batch);
}

/* The optimizer reads the last panel's padding, which must be zero. */
static void clear_padding(const WinogradTile *tile, size_t columns)
{
    for (size_t i = 0; i < tile->height; i++)
        for (size_t j = 0; j < tile->width; j++)
            for (size_t at = 0; at < tile->channels; at += PANEL)
                memset(tile->pixels[i][j] + at + columns, 0, (PANEL - columns) * sizeof(float));
}

static void points_to_gradient(const Task *task, float *sums, Block own)
{
    const Tiling *tiling = task->node->params;
    const Value *gradient = task->node->out[OP_OUTPUT];
    for (size_t j = 0; j < own.columns.count; j += PANEL) {
        float *first = value_copy(gradient, task->shard) +
                       layout_at(&gradient->layout, own.rows.first, own.columns.first + j);
        WinogradTile tile =
            tile_of_taps(tiling, first, (ptrdiff_t)(tiling->channels * PANEL), own.rows.count);
        tile.points = sums + j * own.rows.count;
        tile.point_stride = kernel_point_stride(own.rows.count, own.columns.count);
        tile.accumulate = task->accumulate;
        task->kernels->winograd_combine(&tile);
        if (own.columns.count - j < PANEL)
            clear_padding(&tile, own.columns.count - j);
    }
}

static void backward_weights(const Task *task)
{
    const Tiling *tiling = task->node->params;
    Matrix images = task_flat_in(task, CONV_DW_IMAGE), grids = task_flat_in(task, CONV_DW_GRID);
    Block own = task_block(task, tiling->channels, PANEL, tiling->filters);
    if (!own.rows.count || !own.columns.count)
        return;
    size_t size = tiling->points * kernel_point_stride(own.rows.count, own.columns.count);
    float *sums = task->scratch;
    Span all = {0, grids.rows * tiling->tiles};
    if (!all.count)
        memset(sums, 0, size * sizeof *sums);
    for (size_t run = 0; run * tiling->most_tiles < all.count; run++) {
        Span tiles = run_of_tiles(tiling, all, run);
        TilePoints x = tile_points_at(tiling, sums + size, tiles, own.rows);
        TilePoints dy = tile_points_at(tiling, tile_points_end(tiling, x), tiles, own.columns);
        tiles_from_inputs(task, tiling, x, images);
        tiles_from_outputs(task, tiling, dy, grids);
        add_products(task, sums, x, dy, run == 0);
    }
    points_to_gradient(task, sums, own);
}

static const Op op_backward_weights = {
    .name = "winograd_kernel_gradient",
    .run = backward_weights,
    .inputs = {[CONV_DW_IMAGE] = REQUIRED(WHOLE), [CONV_DW_GRID] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

static ConvShape shape_of(const Node *node)
{
    return ((const Patches *)node->params)->shape;
}

/* A transform takes whole vectors, in each row of phases. */
static size_t transformed_floats(const TiledSide *side)
{
    return side->down.phases * round_up(side->across.phases * side->depth, PANEL / 2);
}

bool winograd_suits(const Graph *graph, const Node *node)
{
    const Patches *patches = node->params;
    if (!tiling_fits(patches->shape))
        return false;
    Tiling tiling = tiling_of(patches->shape, node->op == &op_conv_backward_data);
    WinogradWork work = {
        .direct = (double)patches->places * patches->depth * patches->shape.filters,
        .tiles = tiling.tiles,
        .points = tiling.points,
        .pairs = (double)tiling.channels * tiling.filters,
        .transformed = transformed_floats(&tiling.in) + transformed_floats(&tiling.out)};
    return cost_favors_winograd(graph, node->split, work);
}

static const Tiling *tiling_for(Graph *graph, const Node *node, bool backward)
{
    Tiling tiling = tiling_of(shape_of(node), backward);
    /* Only gradients mind the kink, and a batch norm moves the blanks away from it. */
    const Value *result = node->out[OP_OUTPUT];
    tiling.exact_blanks = graph->training && node->phase == PHASE_FORWARD &&
                          !graph_find_reader(graph, result, &op_batch_norm, AFFINE_X);
    size_t floats = tiling.points * (tiling.channels + tiling.filters);
    size_t kernel = size_mul(tiling.points * tiling.channels, tiling.filters);
    return tiling_new(graph, tiling, cost_winograd_tiles(graph, floats, kernel));
}

static void rewrite(Graph *graph, Node *node, const Op *op, const Tiling *tiling, Values inputs)
{
    node_rewrite(graph, node, op, tiling, inputs);
    node->scratch =
        tile_points_size(tiling, tiling->channels) + tile_points_size(tiling, tiling->filters);
    node->least_tile = divide_up(tiling->most_tiles, tiling->tiles);
    node->flops = 2.0 * graph->batch_size * tiling->tiles * tiling->points * tiling->channels *
                  tiling->filters;
    node->product = (Product){graph->batch_size * tiling->tiles, 1, tiling->filters};
}

static Value *emit_kernel_points(Graph *graph, const Op *op, const Tiling *tiling, Value *kernel)
{
    Node *node = graph_node(graph, op, BY_FEATURES, tiling, VALUES(kernel));
    node->product = (Product){tiling->channels, 1, tiling->filters};
    Shape shape = SHAPE(tiling->points, kernel_point_stride(tiling->channels, tiling->filters));
    return node_output(graph, node, STORAGE_ONCE, shape, layout_plain(shape));
}

void winograd_rewrite_forward(Graph *graph, Node *node)
{
    const Tiling *tiling = tiling_for(graph, node, false);
    Value *kernel = emit_phased_kernel(graph, shape_of(node), node->in[CONV_KERNEL]);
    Value *points = emit_kernel_points(graph, &op_transform_kernel, tiling, kernel);
    rewrite(graph, node, &op_forward, tiling,
            VALUES(node->in[CONV_X], points, node->in[CONV_BIAS]));
}

void winograd_rewrite_backward_data(Graph *graph, Node *node)
{
    const Tiling *tiling = tiling_for(graph, node, true);
    size_t taps = tiling->down.taps * tiling->across.taps;
    Value *kernel = emit_phased_kernel(graph, shape_of(node), node->in[CONV_KERNEL]);
    Value *transposed = emit_transposed_kernel(graph, kernel, taps, true);
    Value *points = emit_kernel_points(graph, &op_transform_turned_kernel, tiling, transposed);
    node->split = cost_image_split(graph);
    rewrite(graph, node, &op_backward_data, tiling,
            VALUES(node->in[CONV_X], points, node->in[CONV_BIAS]));
}

void winograd_rewrite_backward_weights(Graph *graph, Node *node)
{
    const Tiling *tiling = tiling_for(graph, node, false);
    make_gradient_phased(graph, shape_of(node), node);
    rewrite(graph, node, &op_backward_weights, tiling,
            VALUES(node->in[CONV_DW_IMAGE], node->in[CONV_DW_GRID]));
    node->product = (Product){tiling->channels, PANEL, tiling->filters};
    size_t shards = node->split == BY_FEATURES ? graph->shards : 1;
    Block largest = block_share(tiling->channels, PANEL, tiling->filters, 0, shards);
    node->scratch +=
        tiling->points * kernel_point_stride(largest.rows.count, largest.columns.count);
}
