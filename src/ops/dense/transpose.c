#include "ops/dense/transpose.h"

#include <string.h>

#include "graph/task.h"

enum { AXIS_RUNS, AXIS_COLUMNS, AXIS_RUN };

static Layout run_layout(Shape shape, bool packed)
{
    Shape run = SHAPE(shape.dims[AXIS_COLUMNS], shape.dims[AXIS_RUN]);
    return packed ? layout_packed(run) : layout_plain(run);
}

Layout transposed_run_layout(const Value *transposed)
{
    return run_layout(transposed->shape, transposed->layout.packed);
}

/* Works in squares of a panel's width, which are one piece in both layouts. Shards share the rows
 * of squares. */
static void transpose_squares(const Task *task, const Value *kernel, const Value *transposed,
                              bool to_kernel)
{
    Layout run = transposed_run_layout(transposed);
    size_t panels = divide_up(run.columns, PANEL), runs = transposed->shape.dims[AXIS_RUNS];
    Span own = span_share(runs * panels, 1, task->shard, task->shards);
    for (size_t piece = own.first; piece < own.first + own.count; piece++) {
        size_t r = piece / panels, row = piece % panels * PANEL;
        for (size_t column = 0; column < run.rows; column += PANEL) {
            Matrix square = {
                .data = kernel->data + layout_at(&kernel->layout, r * run.columns + row, column),
                .rows = size_min(PANEL, run.columns - row),
                .columns = size_min(PANEL, run.rows - column),
                .stride = kernel->layout.stride,
            };
            Matrix square_t = {
                .data = transposed->data + r * run.size + layout_at(&run, column, row),
                .rows = square.columns,
                .columns = square.rows,
                .stride = run.stride,
            };
            if (!to_kernel) {
                task->kernels->transpose(square_t, square);
                continue;
            }
            if (square.columns < PANEL) /* the optimizer reads the padding, which must be zero */
                memset(square.data, 0, square.rows * PANEL * sizeof *square.data);
            task->kernels->transpose(square, square_t);
        }
    }
}

static void transpose_kernel(const Task *task)
{
    transpose_squares(task, task->node->in[OP_INPUT], task->node->out[OP_OUTPUT], false);
}

static void untranspose_kernel(const Task *task)
{
    transpose_squares(task, task->node->out[OP_OUTPUT], task->node->in[OP_INPUT], true);
}

static const Op op_transpose_kernel = {
    .name = "flip_kernel",
    .run = transpose_kernel,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

const Op op_untranspose_kernel = {
    .name = "unflip_kernel",
    .run = untranspose_kernel,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

Value *emit_transposed_kernel(Graph *graph, Value *kernel, size_t runs, bool packed)
{
    Shape shape = SHAPE(runs, kernel->layout.columns, kernel->layout.rows / runs);
    Layout layout = run_layout(shape, packed);
    layout.size *= runs;
    Node *node = graph_node(graph, &op_transpose_kernel, BY_FEATURES, NULL, VALUES(kernel));
    return node_output(graph, node, STORAGE_ONCE, shape, layout);
}

Matrix transpose_into(const Kernels *kernels, float *out, Matrix x)
{
    Matrix x_t = {
        .data = out, .rows = x.columns, .columns = x.rows, .stride = round_up(x.rows, PANEL)};
    kernels->transpose(x_t, x);
    return x_t;
}
