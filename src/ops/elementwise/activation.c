#include "ops/elementwise/activation.h"

#include "graph/autodiff.h"
#include "graph/task.h"

/* The params of an element-wise activation's node, and of its gradient's. */
typedef struct ActivationOps {
    ActivationFn function;
    const Op *forward, *gradient;
} ActivationOps;

enum { OUT_SLOPE = OP_OUTPUT + 1 };

static void forward(const Task *task)
{
    const ActivationOps *ops = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    if (task->node->out[OUT_SLOPE])
        task->kernels->activation_with_slope(ops->function, y, task_flat_out(task, OUT_SLOPE), x);
    else
        task->kernels->activation(ops->function, y, x);
}

static void gradient(const Task *task)
{
    const ActivationOps *ops = task->node->params;
    Matrix dy = task_flat_in(task, BACKWARD_DY), saved = task_flat_in(task, BACKWARD_SAVED);
    Matrix dx = task_flat_out(task, OP_OUTPUT);
    if (activation_slope_from_output(ops->function))
        task->kernels->activation_backward(ops->function, dx, dy, saved);
    else
        task->kernels->multiply(dx, dy, saved);
}

/* A slope that does not follow from the output is computed along with it, and kept. */
static void backward(Graph *graph, const Node *node)
{
    const ActivationOps *ops = node->params;
    Value *saved = node->out[OP_OUTPUT];
    if (!activation_slope_from_output(ops->function))
        saved = node_batch_output(graph, saved->producer, saved->shape);
    emit_input_gradient(graph, node, ops->gradient, VALUES(node_dy(node), saved));
}

/* The ops differ only in their names. */
/* clang-format off */
#define FORWARD_OP(NAME) \
    {.name = (NAME), .run = forward, .backward = backward, \
     .inputs = {REQUIRED(FLAT)}, .outputs = {REQUIRED(FLAT), [OUT_SLOPE] = OPTIONAL(FLAT)}}
#define GRADIENT_OP(NAME) \
    {.name = NAME "_gradient", .run = gradient, \
     .inputs = {REQUIRED(FLAT), REQUIRED(FLAT)}, .outputs = {REQUIRED(FLAT)}}
#define OPS_NAMED(NAME) &(const Op)FORWARD_OP(NAME), &(const Op)GRADIENT_OP(NAME)
/* clang-format on */

const Op op_relu = FORWARD_OP("relu");
const Op op_relu_gradient = GRADIENT_OP("relu");
const Op op_relu6 = FORWARD_OP("relu6");
const Op op_relu6_gradient = GRADIENT_OP("relu6");

static const ActivationOps elementwise[] = {
    [ACTIVATION_RELU] = {FN_RELU, &op_relu, &op_relu_gradient},
    [ACTIVATION_SIGMOID] = {FN_SIGMOID, OPS_NAMED("sigmoid")},
    [ACTIVATION_TANH] = {FN_TANH, OPS_NAMED("tanh")},
    [ACTIVATION_ELU] = {FN_ELU, OPS_NAMED("elu")},
    [ACTIVATION_GELU] = {FN_GELU, OPS_NAMED("gelu")},
    [ACTIVATION_SWISH] = {FN_SWISH, OPS_NAMED("swish")},
    [ACTIVATION_SILU] = {FN_SWISH, OPS_NAMED("silu")},
    [ACTIVATION_SELU] = {FN_SELU, OPS_NAMED("selu")},
    [ACTIVATION_SOFTPLUS] = {FN_SOFTPLUS, OPS_NAMED("softplus")},
    [ACTIVATION_RELU6] = {FN_RELU6, &op_relu6, &op_relu6_gradient},
    [ACTIVATION_HARD_SIGMOID] = {FN_HARD_SIGMOID, OPS_NAMED("hard_sigmoid")},
    [ACTIVATION_HARD_SWISH] = {FN_HARD_SWISH, OPS_NAMED("hard_swish")},
    [ACTIVATION_HARD_SILU] = {FN_HARD_SWISH, OPS_NAMED("hard_silu")},
};

float sigmoid(float logit)
{
    return 1 / (1 + expf(-logit));
}

ActivationFn activation_function(Activation activation)
{
    return activation == ACTIVATION_LINEAR ? FN_LINEAR : elementwise[activation].function;
}

static void softmax(const Task *task)
{
    Matrix z = task_in(task, OP_INPUT), y = task_out(task, OP_OUTPUT);
    for (size_t i = 0; i < z.rows; i++)
        task->kernels->softmax(matrix_row(y, i), matrix_row(z, i), z.columns);
}

static void softmax_gradient(const Task *task)
{
    Matrix dy = task_in(task, BACKWARD_DY), y = task_in(task, BACKWARD_SAVED);
    Matrix dz = task_out(task, OP_OUTPUT);
    for (size_t i = 0; i < y.rows; i++)
        task->kernels->softmax_backward(matrix_row(dz, i), matrix_row(dy, i), matrix_row(y, i),
                                        y.columns);
}

static const Op op_softmax_gradient = {
    .name = "softmax_gradient",
    .run = softmax_gradient,
    .inputs = {[BACKWARD_DY] = REQUIRED(SAMPLES), [BACKWARD_SAVED] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void softmax_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_softmax_gradient,
                        VALUES(node_dy(node), node->out[OP_OUTPUT]));
}

static const Op op_softmax = {
    .name = "softmax",
    .run = softmax,
    .backward = softmax_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

bool value_is_softmax(const Value *value)
{
    return value->producer && value->producer->op == &op_softmax;
}

Value *emit_activation(Graph *graph, Activation activation, Value *x)
{
    if (activation == ACTIVATION_LINEAR)
        return x;
    Value *y;
    if (activation == ACTIVATION_SOFTMAX) {
        Node *node = graph_node(graph, &op_softmax, BY_SAMPLES, NULL, VALUES(x));
        y = node_batch_output(graph, node, x->shape);
    } else {
        const ActivationOps *ops = &elementwise[activation];
        y = graph_elementwise(graph, ops->forward, ops, VALUES(x));
    }
    if (activation == ACTIVATION_SOFTMAX || activation == ACTIVATION_SIGMOID)
        y->logits = x;
    return y;
}
