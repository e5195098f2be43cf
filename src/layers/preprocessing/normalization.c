#include <assert.h>

#include "formats/onnx/builder.h"
#include "graph/task.h"
#include "layers/axes.h"
#include "layers/weights/initializers.h"

#define LEAST_DEVIATION 1e-7F

typedef struct Options {
    List axis;
    List mean, variance; /* of double */
    bool invert;
} Options;

static const Field fields[] = {
    AXES_FIELD(Options,
               "the last axes, with statistics for each position; null for one pair in all"),
    {FIELD(Options, mean, LIST), .fallback = "null", .item = &(const Field){.kind = FIELD_NUMBER},
     .help = "one number, or one a feature; by default, measured on the training split"},
    {FIELD(Options, variance, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)}, .help = "likewise"},
    {FIELD(Options, invert, BOOL), .fallback = "false",
     .help = "undo the normalization that mean and variance describe"},
    {0},
};

/* The extents of the axes that have their own statistics. */
static Shape features_of(const Layer *layer)
{
    return shape_tail(layer->shape, ((const Options *)layer->spec.options)->axis.count);
}

/* Fills `mean` and `deviation` from the options or the weights. Training changes neither. */
static void read_statistics(const Layer *layer, size_t count, float *mean, float *deviation)
{
    const Options *options = layer->spec.options;
    const Weight *means = layer_weight(layer, "mean"), *variances = layer_weight(layer, "variance");
    for (size_t j = 0; j < count; j++) {
        mean[j] =
            means ? means->data[j] : (float)LIST_AT(options->mean, double, j % options->mean.count);
        float variance =
            variances ? variances->data[j]
                      : (float)LIST_AT(options->variance, double, j % options->variance.count);
        deviation[j] = fmaxf(sqrtf(variance), LEAST_DEVIATION);
    }
}

static void apply(const Task *task, bool with_mean)
{
    const Layer *layer = task->node->layer;
    bool invert = ((const Options *)layer->spec.options)->invert;
    size_t count = shape_size(features_of(layer));
    assert(count > 0);
    float *mean = task->scratch, *scale = mean + count;
    read_statistics(layer, count, mean, scale);
    for (size_t j = 0; !invert && j < count; j++)
        scale[j] = 1 / scale[j];
    const float *center = with_mean && !invert ? mean : NULL;
    const float *shift = with_mean && invert ? mean : NULL;
    Matrix x = task_flat_in(task, 0), y = task_flat_out(task, 0);
    for (size_t i = 0; i < y.rows; i++) {
        Matrix in = {matrix_row(x, i), x.columns / count, count, count};
        Matrix out = {matrix_row(y, i), in.rows, count, count};
        task->kernels->affine(out, (CenteredMatrix){in, center}, scale, shift, (Matrix){0}, NULL);
    }
}

static void normalize(const Task *task)
{
    apply(task, true);
}

static void normalize_gradient(const Task *task)
{
    apply(task, false);
}

static const Op op_normalize_gradient = {.name = "normalize_gradient", .run = normalize_gradient};

static Value *emit(Graph *graph, const Op *op, Value *x)
{
    Value *mean = graph_weight(graph, "mean"), *variance = graph_weight(graph, "variance");
    Node *node = graph_node(graph, op, BY_SAMPLES, NULL, VALUES(x, mean, variance));
    node->scratch = 2 * shape_size(features_of(graph->layer));
    return node_batch_output(graph, node, x->shape);
}

static void derive(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0], emit(graph, &op_normalize_gradient, dy));
}

static const Op op_normalize = {.name = "normalize", .run = normalize, .derive = derive};

static void add_state(Layer *layer, const char *role, Shape shape, const char *initializer)
{
    static const Field field = {"initializer", .kind = FIELD_COMPONENT,
                                .family = &initializer_family};
    Weight weight = {role, shape, .is_state = true};
    Error error;
    const Tree *known =
        field_read(layer->pool, &field, tree_text(layer->pool, initializer, layer->place),
                   &weight.options.initializer, &error);
    assert(known);
    layer_add_weight(layer, weight);
}

static bool check_given(const Layer *layer, const char *key, List given, Shape features,
                        Error *error)
{
    if (!given.count)
        return fail_layer(error, layer, NULL,
                          "it has no %s; give both mean and variance, or neither and no invert",
                          key);
    return given.count == 1 || given.count == shape_last(features) ||
           fail_layer(error, layer, key, "%s has %zu numbers; give one, or one a feature (%zu)",
                      key, given.count, shape_last(features));
}

/* As in Keras, statistics that the spec gives are not weights. */
static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    Shape features;
    layer->affine = true;
    if (!layer_last_axes(layer, options->axis, &features, error))
        return false;
    if (options->mean.count || options->variance.count || options->invert)
        return check_given(layer, "mean", options->mean, features, error) &&
               check_given(layer, "variance", options->variance, features, error);
    add_state(layer, "mean", features, "zeros");
    add_state(layer, "variance", features, "ones");
    add_state(layer, "count", (Shape){0}, "zeros");
    layer->adapts = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    (void)layer;
    return emit(graph, &op_normalize, inputs[0]);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Shape features = features_of(layer);
    size_t count = shape_size(features);
    float *numbers = pool_alloc(layer->pool, 2 * count, sizeof *numbers);
    read_statistics(layer, count, numbers, numbers + count);
    OnnxValue *mean = onnx_floats(onnx, features, numbers);
    OnnxValue *deviation = onnx_floats(onnx, features, numbers + count);
    OnnxValue *x = onnx_channels_last(onnx, inputs[0]);
    if (((const Options *)layer->spec.options)->invert)
        return ONNX_OP(onnx, "Add", ONNX_OP(onnx, "Mul", x, deviation), mean);
    return ONNX_OP(onnx, "Div", ONNX_OP(onnx, "Sub", x, mean), deviation);
}

const LayerType layer_normalization = {
    .component = {"Normalization",
                  NULL,
                  "(x - mean) / sqrt(variance), with fixed statistics for each feature.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "normalization",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
