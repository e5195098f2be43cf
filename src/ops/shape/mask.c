#include "ops/shape/mask.h"

#include "graph/task.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/norm/columns.h"
#include "ops/shape/broadcast.h"
#include "ops/shape/reshape.h"

static bool any_differs(const float *x, size_t count, float padding)
{
    for (size_t i = 0; i < count; i++)
        if (x[i] != padding)
            return true;
    return false;
}

static void find_padding(const Task *task)
{
    const float *padding = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), mask = task_flat_out(task, OP_OUTPUT);
    size_t width = x.columns / mask.columns;
    for (size_t i = 0; i < mask.rows; i++)
        for (size_t j = 0; j < mask.columns; j++)
            matrix_row(mask, i)[j] = any_differs(matrix_row(x, i) + j * width, width, *padding);
}

static const Op op_mask = {
    .name = "mask",
    .run = find_padding,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_mask(Graph *graph, Value *x, float padding, Shape shape)
{
    const float *params = pool_copy(graph->pool, &padding, sizeof padding);
    Node *node = graph_node(graph, &op_mask, BY_SAMPLES, params, VALUES(x));
    return node_batch_output(graph, node, shape);
}

Value *emit_apply_mask(Graph *graph, Value *x, Value *mask)
{
    Repetition along_last_axis = {
        .count = 2,
        .levels = {{.copies = 1, .length = shape_size(mask->shape)},
                   {.copies = shape_last(x->shape), .length = 1}},
    };
    return emit_multiply(graph, x, emit_repeat(graph, mask, along_last_axis, 1, x->shape));
}

static const Node *node_after(const Graph *graph, const Node *node)
{
    for (size_t n = 0; n + 1 < graph->node_count; n++)
        if (graph->nodes[n] == node)
            return graph->nodes[n + 1];
    return NULL;
}

/* The threads must meet to add up the count. They do so as soon as the mask exists, so that the
 * layers, the loss and the backward pass can still share a stage. */
Value *emit_mask_count(Graph *graph, Value *mask)
{
    const Node *cursor = graph->cursor;
    graph->cursor = node_after(graph, mask->producer);
    Value *column = emit_reshape(graph, mask, SHAPE(shape_size(mask->shape), 1));
    Value *count = emit_column_sum(graph, BY_SAMPLES, column);
    graph->cursor = cursor;
    return count;
}
