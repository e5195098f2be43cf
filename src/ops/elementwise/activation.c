#include "ops/elementwise/activation.h"

#include "formats/onnx/builder.h"
#include "graph/task.h"

const char *const activation_names[] = {
    [ACTIVATION_LINEAR] = "linear",   [ACTIVATION_RELU] = "relu",
    [ACTIVATION_SIGMOID] = "sigmoid", [ACTIVATION_TANH] = "tanh",
    [ACTIVATION_SOFTMAX] = "softmax", [ACTIVATION_ELU] = "elu",
    [ACTIVATION_GELU] = "gelu",       [ACTIVATION_SWISH] = "swish",
    [ACTIVATION_SILU] = "silu",       NULL,
};

static void apply_curve(const Task *task);
static void chain_curve(const Task *task);
static void derive_curve(Graph *graph, const Node *node, Value *dy);

/* A node of either op has its CurveOps as params. */
typedef struct CurveOps {
    ActivationFn curve;
    Op forward, backward;
} CurveOps;

#define CURVE_OPS(curve, name)                              \
    {                                                       \
        curve, {name, apply_curve, .derive = derive_curve}, \
        {                                                   \
            name "_gradient", .run = chain_curve            \
        }                                                   \
    }

static const CurveOps curves[] = {
    [ACTIVATION_RELU] = CURVE_OPS(FN_RELU, "relu"),
    [ACTIVATION_SIGMOID] = CURVE_OPS(FN_SIGMOID, "sigmoid"),
    [ACTIVATION_TANH] = CURVE_OPS(FN_TANH, "tanh"),
    [ACTIVATION_ELU] = CURVE_OPS(FN_ELU, "elu"),
    [ACTIVATION_GELU] = CURVE_OPS(FN_GELU, "gelu"),
    [ACTIVATION_SWISH] = CURVE_OPS(FN_SWISH, "swish"),
    [ACTIVATION_SILU] = CURVE_OPS(FN_SWISH, "silu"),
};

static void apply_curve(const Task *task)
{
    const CurveOps *ops = task->node->params;
    task->kernels->activation(ops->curve, task_flat_out(task, 0), task_flat_in(task, 0));
}

static void chain_curve(const Task *task)
{
    const CurveOps *ops = task->node->params;
    task->kernels->activation_backward(ops->curve, task_flat_out(task, 0), task_flat_in(task, 0),
                                       task_flat_in(task, 1));
}

static void derive_curve(Graph *graph, const Node *node, Value *dy)
{
    const CurveOps *ops = node->params;
    Value *at = activation_slope_from_output(ops->curve) ? node->out[0] : node->in[0];
    Node *chain = graph_node(graph, &ops->backward, node->split, ops, VALUES(dy, at));
    graph_add_gradient(graph, node->in[0], node_batch_output(graph, chain, dy->shape));
}

float softmax_row(float *out, const float *z, size_t count)
{
    float top = z[0], sum = 0;
    for (size_t i = 1; i < count; i++)
        top = z[i] > top ? z[i] : top;
    for (size_t i = 0; i < count; i++) {
        float weight = expf(z[i] - top);
        sum += weight;
        if (out)
            out[i] = weight;
    }
    for (size_t i = 0; out && i < count; i++)
        out[i] /= sum;
    return top + logf(sum);
}

static void softmax(const Task *task)
{
    Matrix z = task_in(task, 0), out = task_out(task, 0);
    for (size_t i = 0; i < z.rows; i++)
        softmax_row(matrix_row(out, i), matrix_row(z, i), z.columns);
}

/* dz = y (dy - <dy, y>) */
static void softmax_gradient(const Task *task)
{
    Matrix dy = task_in(task, 0), y = task_in(task, 1), dz = task_out(task, 0);
    for (size_t i = 0; i < y.rows; i++) {
        float mean = task->kernels->dot(matrix_row(dy, i), matrix_row(y, i), y.columns);
        for (size_t j = 0; j < y.columns; j++)
            matrix_row(dz, i)[j] = matrix_row(y, i)[j] * (matrix_row(dy, i)[j] - mean);
    }
}

static const Op op_softmax_gradient = {.name = "softmax_gradient", .run = softmax_gradient};

static void derive_softmax(Graph *graph, const Node *node, Value *dy)
{
    Node *chain =
        graph_node(graph, &op_softmax_gradient, BY_SAMPLES, NULL, VALUES(dy, node->out[0]));
    graph_add_gradient(graph, node->in[0], node_batch_output(graph, chain, dy->shape));
}

static const Op op_softmax = {.name = "softmax", .run = softmax, .derive = derive_softmax};

Value *emit_activation(Graph *graph, Activation activation, Value *x)
{
    if (activation == ACTIVATION_LINEAR)
        return x;
    Node *node = activation == ACTIVATION_SOFTMAX
                     ? graph_node(graph, &op_softmax, BY_SAMPLES, NULL, VALUES(x))
                     : graph_node(graph, &curves[activation].forward, value_split(x),
                                  &curves[activation], VALUES(x));
    Value *y = node_batch_output(graph, node, x->shape);
    if (activation == ACTIVATION_SOFTMAX || activation == ACTIVATION_SIGMOID)
        y->logits = x;
    return y;
}

/* x (1 + erf(x / sqrt 2)) / 2 */
static OnnxValue *gelu_to_onnx(Onnx *onnx, OnnxValue *x)
{
    OnnxValue *y = ONNX_OP(onnx, "Div", x, onnx_scalar(onnx, M_SQRT2));
    y = ONNX_OP(onnx, "Erf", y);
    y = ONNX_OP(onnx, "Add", y, onnx_scalar(onnx, 1));
    y = ONNX_OP(onnx, "Mul", x, y);
    return ONNX_OP(onnx, "Mul", y, onnx_scalar(onnx, 0.5));
}

OnnxValue *activation_to_onnx(Onnx *onnx, Activation activation, OnnxValue *x)
{
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return ONNX_OP(onnx, "Relu", x);
    case ACTIVATION_SIGMOID:
        return ONNX_OP(onnx, "Sigmoid", x);
    case ACTIVATION_TANH:
        return ONNX_OP(onnx, "Tanh", x);
    case ACTIVATION_SOFTMAX:
        return ONNX_OP(onnx, "Softmax", onnx_channels_last(onnx, x));
    case ACTIVATION_ELU:
        return ONNX_OP(onnx, "Elu", x);
    case ACTIVATION_GELU:
        return gelu_to_onnx(onnx, x);
    case ACTIVATION_SWISH:
    case ACTIVATION_SILU:
        return ONNX_OP(onnx, "Mul", x, ONNX_OP(onnx, "Sigmoid", x));
    }
    return x;
}

static void absorb_relu(Graph *graph, Node *relu)
{
    Value *x = relu->in[0], *y = relu->out[0];
    Node *source = x->producer;
    if (!source->op->takes_relu || source->relu || graph_readers(graph, x) != 1)
        return;
    source->relu = true;
    source->out[0] = y;
    y->producer = source;
    relu->out_count = 0;
}

const Fusion fuse_relu = {&curves[ACTIVATION_RELU].forward, absorb_relu};
