#include "formats/onnx/builder.h"
#include "graph/task.h"
#include "layers/axes.h"
#include "layers/weights/fields.h"
#include "ops/norm/columns.h"
#include "ops/shape/reshape.h"

typedef struct Options {
    List axis;
    double epsilon;
    bool center, scale;
    WeightOptions beta, gamma;
} Options;

static const Field fields[] = {
    AXES_FIELD(Options, "the axes to normalize over, which must be the last ones"),
    {FIELD(Options, epsilon, NUMBER), .fallback = "0.001", .range = ABOVE(0),
     .help = "added to the variance"},
    {FIELD(Options, center, BOOL), .fallback = "true", .help = "add beta"},
    {FIELD(Options, scale, BOOL), .fallback = "true", .help = "multiply by gamma"},
    WEIGHT_FIELDS(Options, beta, "zeros"),
    WEIGHT_FIELDS(Options, gamma, "ones"),
    {0},
};

static Matrix one_row(Matrix block, size_t row)
{
    return (Matrix){matrix_row(block, row), 1, block.columns, 0};
}

/* A row of ones in the task's scratch, which makes a sum a dot product. */
static const float *ones(const Task *task, size_t count)
{
    for (size_t j = 0; j < count; j++)
        task->scratch[j] = 1;
    return task->scratch;
}

/* x -> z = (x - mean) / deviation, and 1 / deviation, for each row */
static void standardize(const Task *task)
{
    const Options *options = task->node->params;
    const Kernels *kernels = task->kernels;
    Matrix x = task_in(task, 0), z = task_out(task, 0), inverses = task_out(task, 1);
    const float *unit = ones(task, x.columns);
    float count = (float)x.columns;
    for (size_t i = 0; i < x.rows; i++) {
        Matrix row = one_row(z, i);
        float mean = kernels->dot(matrix_row(x, i), unit, x.columns) / count;
        kernels->rescale(row, one_row(x, i), 1, -mean);
        float variance = kernels->dot(row.data, row.data, x.columns) / count;
        *matrix_row(inverses, i) = 1 / sqrtf(variance + (float)options->epsilon);
        kernels->rescale(row, row, *matrix_row(inverses, i), 0);
    }
}

/* dx = (dz - mean(dz) - z mean(dz z)) / deviation */
static void standardize_gradient(const Task *task)
{
    const Kernels *kernels = task->kernels;
    Matrix dz = task_in(task, 0), z = task_in(task, 1), inverses = task_in(task, 2);
    const float *unit = ones(task, z.columns);
    Matrix dx = task_out(task, 0);
    float count = (float)z.columns;
    for (size_t i = 0; i < z.rows; i++) {
        Matrix row = one_row(dx, i);
        float mean = kernels->dot(matrix_row(dz, i), unit, z.columns) / count;
        float along = kernels->dot(matrix_row(dz, i), matrix_row(z, i), z.columns) / count;
        kernels->rescale(row, one_row(z, i), -along, -mean);
        kernels->add(row, row, one_row(dz, i));
        kernels->rescale(row, row, *matrix_row(inverses, i), 0);
    }
}

static const Op op_standardize_gradient = {.name = "standardize_gradient",
                                           .run = standardize_gradient};

static void derive_standardize(Graph *graph, const Node *node, Value *dz)
{
    Node *chain = graph_node(graph, &op_standardize_gradient, BY_SAMPLES, NULL,
                             VALUES(dz, node->out[0], node->out[1]));
    chain->scratch = node->scratch;
    graph_add_gradient(graph, node->in[0], node_batch_output(graph, chain, dz->shape));
}

static const Op op_standardize = {
    .name = "standardize", .run = standardize, .derive = derive_standardize};

/* (z, gamma, beta) -> z gamma + beta, where either weight may be missing */
static void scale_and_shift(const Task *task)
{
    Matrix z = task_in(task, 0);
    const float *gamma = task_in(task, 1).data;
    task->kernels->affine(task_out(task, 0), (CenteredMatrix){z, NULL},
                          gamma ? gamma : ones(task, z.columns), task_in(task, 2).data, (Matrix){0},
                          NULL);
}

static void derive_scale_and_shift(Graph *graph, const Node *node, Value *dy)
{
    Value *z = node->in[0], *gamma = node->in[1], *beta = node->in[2];
    Term gradient = {dy, NULL};
    graph_add_gradient(graph, gamma, emit_column_sum(graph, BY_SAMPLES, gradient, (Term){z, NULL}));
    graph_add_gradient(graph, beta, emit_column_sum(graph, BY_SAMPLES, gradient, (Term){0}));
    graph_add_gradient(graph, z,
                       gamma ? emit_affine(graph, BY_SAMPLES, gradient, gamma, NULL) : dy);
}

static const Op op_scale_and_shift = {
    .name = "scale_and_shift", .run = scale_and_shift, .derive = derive_scale_and_shift};

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    Shape features;
    if (!options->axis.count)
        return fail_layer(error, layer, "axis", "give at least one axis, such as -1");
    if (!layer_last_axes(layer, options->axis, &features, error))
        return false;
    if (options->scale)
        layer_add_weight(layer, (Weight){"gamma", features, .options = options->gamma});
    if (options->center)
        layer_add_weight(layer, (Weight){"beta", features, .options = options->beta});
    return true;
}

/* The layer's shape with the normalized axes made one. */
static Shape in_rows(const Layer *layer)
{
    Shape shape = layer->shape;
    for (size_t i = 1; i < ((const Options *)layer->spec.options)->axis.count; i++) {
        shape.rank--;
        shape.dims[shape.rank - 1] *= shape.dims[shape.rank];
    }
    return shape;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    Shape shape = in_rows(layer);
    Value *x = emit_reshape(graph, inputs[0], shape);
    Node *node = graph_node(graph, &op_standardize, BY_SAMPLES, layer->spec.options, VALUES(x));
    node->scratch = shape_last(shape);
    Value *y = node_batch_output(graph, node, shape);
    node_batch_output(graph, node, shape_with_last(shape, 1));
    if (layer->weight_count) {
        Value *gamma = graph_weight(graph, "gamma"), *beta = graph_weight(graph, "beta");
        node = graph_node(graph, &op_scale_and_shift, BY_SAMPLES, NULL, VALUES(y, gamma, beta));
        node->scratch = shape_last(shape);
        y = node_batch_output(graph, node, shape);
    }
    return emit_reshape(graph, y, layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    Shape features = shape_tail(layer->shape, options->axis.count);
    OnnxValue *x = onnx_channels_last(onnx, inputs[0]);
    OnnxValue *gamma = onnx_weight_or(onnx, "gamma", features, 1);
    OnnxValue *y = ONNX_OP(onnx, "LayerNormalization", x, gamma, onnx_weight(onnx, "beta"));
    onnx_set_int(onnx, "axis", -(int64_t)features.rank);
    onnx_set_float(onnx, "epsilon", options->epsilon);
    return y;
}

const LayerType layer_layer_normalization = {
    .component = {"LayerNormalization",
                  NULL,
                  "Normalizes each sample by its own mean and variance over the last axis.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "layer_normalization",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
