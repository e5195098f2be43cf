#include "ops/conv/phased_kernel.h"

#include <string.h>

#include "graph/batch_sum.h"
#include "graph/edit.h"

static size_t phase_count(ConvShape shape)
{
    return shape.down.stride * shape.across.stride;
}

static Shape phased_shape(ConvShape shape)
{
    return SHAPE(divide_up(shape.down.size, shape.down.stride),
                 divide_up(shape.across.size, shape.across.stride),
                 phase_count(shape) * shape.channels, shape.filters);
}

/* Within a panel, the channels of one tap are one run of floats in both layouts. */
static void regroup(const Task *task, const Value *plain, const Value *phased, bool to_phased)
{
    const ConvShape *shape = task->node->params;
    const size_t phases = phase_count(*shape), width = phased->shape.dims[1];
    const size_t runs = phased->layout.rows / shape->channels;
    const size_t bytes = shape->channels * PANEL * sizeof(float);
    Span own = task_columns(task, shape->filters);
    for (size_t column = own.first; column < span_end(own); column += PANEL) {
        for (size_t run = 0; run < runs; run++) {
            size_t tap = run / phases, phase = run % phases;
            size_t i = tap / width * shape->down.stride + phase / shape->across.stride;
            size_t j = tap % width * shape->across.stride + phase % shape->across.stride;
            float *there = phased->data + layout_at(&phased->layout, run * shape->channels, column);
            if (i >= shape->down.size || j >= shape->across.size) {
                if (to_phased)
                    memset(there, 0, bytes);
                continue;
            }
            size_t row = (i * shape->across.size + j) * shape->channels;
            float *here = plain->data + layout_at(&plain->layout, row, column);
            memcpy(to_phased ? there : here, to_phased ? here : there, bytes);
        }
    }
}

static void phase_kernel(const Task *task)
{
    regroup(task, task->node->in[OP_INPUT], task->node->out[OP_OUTPUT], true);
}

static void unphase_kernel(const Task *task)
{
    regroup(task, task->node->out[OP_OUTPUT], task->node->in[OP_INPUT], false);
}

static const Op op_phase_kernel = {
    .name = "phase_kernel",
    .run = phase_kernel,
    .inputs = {REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

static const Op op_unphase_kernel = {
    .name = "unphase_kernel",
    .run = unphase_kernel,
    .inputs = {REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

static Node *regrouping_node(Graph *graph, const Op *op, ConvShape shape, Value *kernel)
{
    const ConvShape *params = pool_copy(graph->pool, &shape, sizeof shape);
    return graph_node(graph, op, BY_FEATURES, params, VALUES(kernel));
}

Value *emit_phased_kernel(Graph *graph, ConvShape shape, Value *kernel)
{
    if (phase_count(shape) == 1)
        return kernel;
    Shape phased = phased_shape(shape);
    Node *node = regrouping_node(graph, &op_phase_kernel, shape, kernel);
    return node_output(graph, node, STORAGE_ONCE, phased, layout_packed(phased));
}

void make_gradient_phased(Graph *graph, ConvShape shape, Node *sum)
{
    if (phase_count(shape) == 1)
        return;
    Value *gradient = batch_sum_total(graph, sum);
    Node *total = gradient->producer;
    Shape phased = phased_shape(shape);
    Layout layout = layout_packed(phased);
    if (total != sum) {
        sum->out[OP_OUTPUT]->shape = phased;
        sum->out[OP_OUTPUT]->layout = layout;
    }
    total->out_count = 0;
    Value *in_phases = node_output(graph, total, STORAGE_ONCE, phased, layout);
    graph->cursor = graph_first_reader(graph, gradient);
    node_adopt(regrouping_node(graph, &op_unphase_kernel, shape, in_phases), gradient);
}
