#include "ops/dense/transpose.h"

#include "graph/task.h"

Layout flipped_run(const Value *flipped)
{
    Shape run = SHAPE(flipped->shape.dims[1], flipped->shape.dims[2]);
    return flipped->layout.packed ? layout_packed(run) : layout_plain(run);
}

/* Transposes this task's share of the squares that the two have in common, one way or the other. */
static void transpose_squares(const Task *task, const Value *kernel, const Value *flipped,
                              bool back)
{
    Layout run = flipped_run(flipped);
    size_t panels = divide_up(run.columns, PANEL);
    Span own = span_share(flipped->shape.dims[0] * panels, 1, task->shard, task->shards);
    for (size_t piece = own.first; piece < own.first + own.count; piece++) {
        size_t r = piece / panels, row = piece % panels * PANEL;
        for (size_t column = 0; column < run.rows; column += PANEL) {
            Matrix here = {kernel->data + layout_at(&kernel->layout, r * run.columns + row, column),
                           size_min(PANEL, run.columns - row), size_min(PANEL, run.rows - column),
                           kernel->layout.stride};
            Matrix there = {flipped->data + r * run.size + layout_at(&run, column, row),
                            here.columns, here.rows, run.stride};
            if (back && here.columns < PANEL) /* padding must read as zero */
                memset(here.data, 0, here.rows * PANEL * sizeof *here.data);
            task->kernels->transpose(back ? here : there, back ? there : here);
        }
    }
}

static void flip(const Task *task)
{
    transpose_squares(task, task->node->in[0], task->node->out[0], false);
}

static void unflip(const Task *task)
{
    transpose_squares(task, task->node->out[0], task->node->in[0], true);
}

static const Op op_flip = {
    .name = "flip_kernel", .run = flip, .whole_in = OPERAND(0), .whole_out = OPERAND(0)};
const Op op_unflip = {
    .name = "unflip_kernel", .run = unflip, .whole_in = OPERAND(0), .whole_out = OPERAND(0)};

Value *emit_flipped_kernel(Graph *graph, Value *kernel, size_t runs, bool packed)
{
    Shape shape = SHAPE(runs, kernel->layout.columns, kernel->layout.rows / runs);
    Layout layout = flipped_run(&(Value){.shape = shape, .layout.packed = packed});
    layout.size *= runs;
    Node *node = graph_node(graph, &op_flip, BY_FEATURES, NULL, VALUES(kernel));
    return node_output(graph, node, STORAGE_ONCE, shape, layout);
}
