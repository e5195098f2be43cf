/* ReLU and LeakyReLU: min(x, max_value) above a threshold, and a line through it below. */
#include "formats/onnx/builder.h"
#include "graph/task.h"
#include "ops/elementwise/activation.h"

typedef struct Options {
    double max_value, negative_slope, threshold;
} Options;

typedef struct Ramp {
    float ceiling, slope, threshold;
    float slope_at_threshold;
} Ramp;

static bool is_leaky(const Options *options)
{
    return isnan(options->max_value) && options->threshold == 0;
}

static bool is_plain(const Options *options)
{
    return is_leaky(options) && options->negative_slope == 0;
}

/* Signs are as good as random, so a branch on them would be mispredicted half the time. */
enum { LANES = 4 };
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t Mask __attribute__((vector_size(LANES * sizeof(float))));

static inline Lanes only_where(Mask mask, Lanes x)
{
    return (Lanes)(mask & (Mask)x);
}

static inline Lanes ramp_at(const Ramp *ramp, Lanes x)
{
    Mask below = x <= ramp->threshold, capped = ~below & (x > ramp->ceiling);
    return only_where(below, (x - ramp->threshold) * ramp->slope) +
           only_where(capped, (Lanes){0} + ramp->ceiling) + only_where(~(below | capped), x);
}

static inline Lanes chain_at(const Ramp *ramp, Lanes x, Lanes dy)
{
    return only_where(x < ramp->threshold, dy * ramp->slope) +
           only_where(x == ramp->threshold, dy * ramp->slope_at_threshold) +
           only_where((x > ramp->threshold) & (x <= ramp->ceiling), dy);
}

/* The ramp of `count` elements, or with `dy` its gradient. */
static inline void apply_lanes(const Ramp *ramp, float *out, const float *x, const float *dy,
                               size_t count)
{
    Lanes at = {0}, gradient = {0};
    memcpy(&at, x, count * sizeof *x);
    if (dy)
        memcpy(&gradient, dy, count * sizeof *dy);
    Lanes result = dy ? chain_at(ramp, at, gradient) : ramp_at(ramp, at);
    memcpy(out, &result, count * sizeof *out);
}

static void apply(const Task *task)
{
    Ramp ramp = *(const Ramp *)task->node->params;
    Matrix x = task_flat_in(task, 0), dy = task_flat_in(task, 1), out = task_flat_out(task, 0);
    for (size_t i = 0; i < out.rows; i++) {
        for (size_t j = 0; j < out.columns; j += LANES) {
            const float *gradient = dy.data ? matrix_row(dy, i) + j : NULL;
            float *to = matrix_row(out, i) + j;
            if (out.columns - j >= LANES)
                apply_lanes(&ramp, to, matrix_row(x, i) + j, gradient, LANES);
            else
                apply_lanes(&ramp, to, matrix_row(x, i) + j, gradient, out.columns - j);
        }
    }
}

static const Op op_ramp_gradient = {.name = "ramp_gradient", .run = apply};

static void derive(Graph *graph, const Node *node, Value *dy)
{
    Value *x = node->in[0];
    graph_add_gradient(graph, x,
                       graph_elementwise(graph, &op_ramp_gradient, node->params, VALUES(x, dy)));
}

static const Op op_ramp = {.name = "ramp", .run = apply, .derive = derive};

static bool build(Layer *layer, Error *error)
{
    (void)error;
    const Options *options = layer->spec.options;
    layer->activation = is_plain(options) ? ACTIVATION_RELU : ACTIVATION_LINEAR;
    layer->affine = is_leaky(options) && options->negative_slope == 1;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const Options *options = layer->spec.options;
    if (is_plain(options))
        return emit_activation(graph, ACTIVATION_RELU, inputs[0]);
    float slope = (float)options->negative_slope;
    Ramp ramp = {isnan(options->max_value) ? INFINITY : (float)options->max_value, slope,
                 (float)options->threshold, is_leaky(options) ? slope : 0};
    return graph_elementwise(graph, &op_ramp, pool_copy(graph->pool, &ramp, sizeof ramp),
                             VALUES(inputs[0], NULL));
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    OnnxValue *x = inputs[0];
    if (is_plain(options))
        return activation_to_onnx(onnx, ACTIVATION_RELU, x);
    if (is_leaky(options)) {
        OnnxValue *y = ONNX_OP(onnx, "LeakyRelu", x);
        onnx_set_float(onnx, "alpha", options->negative_slope);
        return y;
    }
    OnnxValue *threshold = onnx_scalar(onnx, options->threshold), *above = x;
    if (!isnan(options->max_value))
        above = ONNX_OP(onnx, "Min", x, onnx_scalar(onnx, options->max_value));
    OnnxValue *below = ONNX_OP(onnx, "Sub", x, threshold);
    below = ONNX_OP(onnx, "Mul", below, onnx_scalar(onnx, options->negative_slope));
    return ONNX_OP(onnx, "Where", ONNX_OP(onnx, "Greater", x, threshold), above, below);
}

static const Field fields[] = {
    {FIELD(Options, max_value, NUMBER), .fallback = "null", .range = AT_LEAST(0),
     .help = "the largest result"},
    {FIELD(Options, negative_slope, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the slope below the threshold"},
    {FIELD(Options, threshold, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "values up to this are damped or zeroed"},
    {0},
};

const LayerType layer_relu = {
    .component = {"ReLU",
                  NULL,
                  "max(x, 0), with a ceiling, a slope or a threshold if asked.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "re_lu",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};

static const Field leaky_fields[] = {
    {"alpha", offsetof(Options, negative_slope), FIELD_NUMBER, .fallback = "0.3",
     .help = "the slope below zero"},
    {0},
};

static bool without_ceiling(void *record, const Tree *written, Error *error)
{
    (void)written;
    (void)error;
    ((Options *)record)->max_value = NAN;
    return true;
}

const LayerType layer_leaky_relu = {
    .component = {"LeakyReLU",
                  NULL,
                  "x above zero, and alpha x below.",
                  {sizeof(Options), leaky_fields, .check = without_ceiling}},
    .prefix = "leaky_re_lu",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
