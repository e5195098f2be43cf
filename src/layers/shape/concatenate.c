#include "formats/onnx/builder.h"
#include "graph/task.h"
#include "layers/axes.h"

typedef struct Options {
    long axis;
} Options;

static const Field fields[] = {
    {FIELD(Options, axis, INT), .fallback = "-1", .help = "the axis to join along"},
    {0},
};

/* A sample is seen as a matrix with a row for each position on the axes before the joined one. An
 * input is then a run of columns. */
typedef struct Cut {
    size_t rows, first_column;
} Cut;

/* Copies one input's part of each sample, into the whole or out of it. */
static void copy_part(const Task *task, Cut cut, Matrix wholes, Matrix parts, bool joining)
{
    size_t stride = wholes.columns / cut.rows, width = parts.columns / cut.rows;
    for (size_t i = 0; i < wholes.rows; i++) {
        Matrix within = {matrix_row(wholes, i) + cut.first_column, cut.rows, width, stride};
        Matrix apart = {matrix_row(parts, i), cut.rows, width, width};
        task->kernels->rescale(joining ? within : apart, joining ? apart : within, 1, 0);
    }
}

static void concatenate(const Task *task)
{
    const Cut *cuts = task->node->params;
    for (size_t i = 0; i < task->node->in_count; i++)
        copy_part(task, cuts[i], task_flat_out(task, 0), task_flat_in(task, i), true);
}

static void slice(const Task *task)
{
    const Cut *cut = task->node->params;
    copy_part(task, *cut, task_flat_in(task, 0), task_flat_out(task, 0), false);
}

static const Op op_slice = {.name = "slice", .run = slice};

static void derive(Graph *graph, const Node *node, Value *dy)
{
    const Cut *cuts = node->params;
    for (size_t i = 0; i < node->in_count; i++) {
        Node *part = graph_node(graph, &op_slice, BY_SAMPLES, &cuts[i], VALUES(dy));
        graph_add_gradient(graph, node->in[i], node_batch_output(graph, part, node->in[i]->shape));
    }
}

static const Op op_concatenate = {.name = "concatenate", .run = concatenate, .derive = derive};

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    const Layer *first = layer->inputs[0];
    size_t axis;
    if (!layer_find_axis(layer, options->axis, &axis, error))
        return false;
    for (size_t i = 1; i < layer->input_count; i++) {
        const Layer *input = layer->inputs[i];
        Shape fitting = first->shape;
        fitting.dims[axis] = input->shape.dims[axis];
        if (!shape_equal(fitting, input->shape))
            return fail_layer(error, layer, "from",
                              "'%s' is %s, but '%s' is %s; they may differ only on axis %ld",
                              first->name, format_shape(first->shape).text, input->name,
                              format_shape(input->shape).text, options->axis);
        layer->shape.dims[axis] += input->shape.dims[axis];
    }
    layer->affine = true;
    return true;
}

/* The axis is the one that grew. */
static size_t joined_axis(const Layer *layer)
{
    size_t axis = 0;
    while (layer->shape.dims[axis] == layer->inputs[0]->shape.dims[axis])
        axis++;
    return axis;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    Shape before = layer->shape;
    before.rank = joined_axis(layer);
    Cut *cuts = pool_alloc(graph->pool, layer->input_count, sizeof *cuts);
    for (size_t i = 0, column = 0; i < layer->input_count; i++) {
        cuts[i] = (Cut){shape_size(before), column};
        column += shape_size(inputs[i]->shape) / cuts[i].rows;
    }
    Node *node =
        graph_node(graph, &op_concatenate, BY_SAMPLES, cuts, (Values){inputs, layer->input_count});
    return node_batch_output(graph, node, layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue **alike = pool_alloc(layer->pool, layer->input_count, sizeof *alike);
    for (size_t i = 0; i < layer->input_count; i++)
        alike[i] = onnx_like(onnx, inputs[i], inputs[0]);
    OnnxValue *y = onnx_node(onnx, "Concat", (OnnxValues){alike, layer->input_count});
    onnx_set_int(onnx, "axis", onnx_axis(y, joined_axis(layer)));
    return y;
}

const LayerType layer_concatenate = {
    .component = {"Concatenate",
                  NULL,
                  "Joins its inputs along one axis.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "concatenate",
    .merges = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
